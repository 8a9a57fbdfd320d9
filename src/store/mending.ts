// What a repair does to the database of a folder or a cluster.

import type { ArchivedRendering, WarcPosition } from "../model/records.js";
import { hostOf } from "../url/key.js";
import type { Edit, EditableStore } from "./editing.js";
import type { Row } from "./rows.js";

/** Finds a visit's records wherever they are now. `was` is where the database has one. */
export interface RecordFinder {
  payload(url: string, at: number, digest: string, was: Partial<WarcPosition>): WarcPosition | undefined;
  revisit(key: string, at: number, was: Partial<WarcPosition>): WarcPosition | undefined;
  rendering(key: string, digest: string, was: Partial<ArchivedRendering>): Omit<ArchivedRendering, "bytes"> | undefined;
  /** Hears of each visit that the database knows, and whether it is the last of its URL. */
  noteVisit(key: string, at: number, isLast: boolean): void;
}

export interface Losses {
  /** The keys of the pages whose current version is gone, and which are in the queue again. */
  pages: string[];
  /** Visits whose body is gone, those of these pages among them. */
  visits: number;
}

const ROWS_PER_READ = 1000;

/** A visit that has lost its body keeps its links, unlike a pruned one, so it is found again if the file comes back. */
const VISITS_WITH_BODIES = `
  SELECT visits.*, key FROM visits JOIN urls ON urls.id = url
  WHERE visits.id > $1 AND digest IS NOT NULL AND (warc IS NOT NULL OR links IS NOT NULL) ORDER BY visits.id LIMIT ${ROWS_PER_READ}`;
const POSITIONS = [
  ...["warc", "warc_offset", "warc_length", "revisit_warc", "revisit_offset", "revisit_length"],
  ...["rendered_warc", "rendered_offset", "rendered_length", "loaded_length", "screenshot_length"],
];
const MOVE_VISIT = `UPDATE visits SET (${POSITIONS}) = (${POSITIONS.map((_, at) => `$${at + 2}`)}) WHERE id = $1`;

const BODILESS = `SELECT urls.id FROM urls LEFT JOIN visits ON visits.id = visit WHERE state = 'fetched' AND warc IS NULL`;

const VISIT_TIMES = `
  SELECT url, key, fetched_at AS at, max(fetched_at) OVER (PARTITION BY url) AS last FROM (
    SELECT id, key FROM urls WHERE id > $1 AND EXISTS (SELECT 1 FROM visits WHERE url = urls.id) ORDER BY id LIMIT ${ROWS_PER_READ}
  ) visited JOIN visits ON url = visited.id ORDER BY url`;

const REQUEUE = `
  UPDATE urls SET in_queue = 1 WHERE state = 'queued' AND in_queue = 0 AND auxiliary = 0;
  UPDATE urls SET duplicate_of = NULL, rule = NULL
    WHERE state = 'fetched' AND duplicate_of IN (SELECT fingerprint FROM urls WHERE state = 'queued')`;

/** Makes these the archive's files, points each visit at its records, and queues the pages that have none. */
export async function relink(
  store: EditableStore,
  lengths: ReadonlyMap<string, number>,
  mended: ReadonlySet<string>,
  finder: RecordFinder,
): Promise<Losses> {
  const losses: Losses = { pages: [], visits: 0 };
  /** How many fetched pages each host has gained. */
  const gains = new Map<string, number>();
  await store.edit(async (edit) => {
    const { rows, exec, recount } = edit;
    async function* inBatches(query: string, id: string): AsyncIterable<Row> {
      for (let next = await rows(query, 0); next.length > 0; next = await rows(query, next.at(-1)![id])) yield* next;
    }
    for (const { name, length } of await rows("SELECT * FROM warcs"))
      if (mended.has(name) || lengths.get(name) !== length) await rows("DELETE FROM garbage WHERE warc = $1", name);
    await exec("DELETE FROM warcs");
    for (const file of lengths) await rows("INSERT INTO warcs VALUES ($1, $2)", ...file);

    const touched = new Set<number>((await rows(BODILESS)).map(({ id }) => id));
    for await (const visit of inBatches(VISITS_WITH_BODIES, "id")) {
      const hasBody = await move(edit, visit, finder);
      if (hasBody !== (visit.warc !== null)) touched.add(visit.url);
      if (!hasBody && visit.warc !== null) losses.visits++;
    }
    for (const id of touched) await settle(edit, id, losses, gains);
    await exec(REQUEUE);
    await recount();
    for await (const { key, at, last } of inBatches(VISIT_TIMES, "url")) finder.noteVisit(key, at, at === last);
  });
  const hosts = await store.hosts([...gains.keys()]);
  for (const host of hosts) host.pages = Math.max(0, host.pages + gains.get(host.name)!);
  await store.commit({ run: 0, hosts });
  return losses;
}

/** Returns whether the visit has its body. */
async function move({ rows }: Edit, visit: Row, finder: RecordFinder): Promise<boolean> {
  const { key, fetched_at: at, rendered_digest: renderedDigest } = visit;
  const was = (file: string, offset: string): Partial<WarcPosition> => ({ file: visit[file], offset: visit[offset] });
  const digest = visit.digest.toString("hex");
  const payload = finder.payload(visit.payload_url ?? key, visit.payload_at ?? at, digest, was("warc", "warc_offset"));
  const rendering =
    renderedDigest === null
      ? undefined
      : finder.rendering(key, renderedDigest.toString("hex"), {
          ...was("rendered_warc", "rendered_offset"),
          loaded: visit.loaded_length ?? undefined,
        });
  const hasBody = payload !== undefined && (!renderedDigest || rendering !== undefined);
  const revisit =
    visit.payload_at === null ? undefined : finder.revisit(key, at, was("revisit_warc", "revisit_offset"));
  const values = [payload, revisit, rendering]
    .flatMap((found) => [found?.file, found?.offset, found?.length])
    .concat(rendering?.loaded, rendering?.screenshot)
    .map((value) => (hasBody ? (value ?? null) : null));
  if (POSITIONS.some((column, index) => visit[column] !== values[index])) await rows(MOVE_VISIT, visit.id, ...values);
  return hasBody;
}

/** Gives a URL the latest version that has a body. If that is not the latest of all, it is to be fetched whole. */
async function settle({ rows }: Edit, id: number, losses: Losses, gains: Map<string, number>): Promise<void> {
  const url = (await rows("SELECT * FROM urls WHERE id = $1", id))[0]!;
  if (url.state !== "fetched" && url.state !== "queued") return;
  const visits = await rows(
    "SELECT id, warc FROM visits WHERE url = $1 AND aside = 0 ORDER BY fetched_at DESC, id DESC",
    id,
  );
  const kept = visits.find(({ warc }) => warc !== null);
  const isCurrent = kept !== undefined && kept === visits[0];
  if (isCurrent && url.state === "fetched" && url.visit === kept.id) return;
  const state = kept ? "fetched" : "queued";
  const query = `UPDATE urls SET state = $1, visit = $2, in_queue = $3, reason = NULL, rule = NULL, duplicate_of = NULL,
    soft_404 = 0 WHERE id = $4`;
  await rows(query, state, kept?.id ?? url.visit, isCurrent ? 0 : 1, id);
  if (kept && !isCurrent) await rows("UPDATE visits SET etag = NULL, last_modified = NULL WHERE id = $1", kept.id);
  if (url.auxiliary) return;
  if (!isCurrent) losses.pages.push(url.key);
  const host = hostOf(url.origin);
  if (state !== url.state) gains.set(host, (gains.get(host) ?? 0) + (kept ? 1 : -1));
}
