// Which URLs get a file, and which lead to another's.
import { unpackSketch } from "../../../features/guards/sketch.js";
import { fingerprintOf } from "../../../model/hash.js";
import { unpackLinks } from "../../../model/links.js";
import { documentOf, type VisitRecord } from "../../../model/records.js";
import type { PageRecord, StoreReader } from "../../../model/store.js";
import { urlKey } from "../../../url/key.js";
import { type ExportJob, pace } from "../job.js";
import { archivedHeader, contentOf } from "./content.js";
import type { Losses } from "./losses.js";
import type { Target, Targets } from "./targets.js";

/** A visit's `location` has lost its fragment, so that is read from the archived header. */
async function fragmentOf(archive: string, { record, revisit }: VisitRecord): Promise<string> {
  const position = revisit ?? record;
  const location = position ? await archivedHeader(archive, position, "location") : "";
  return URL.parse(location, "http://host/")?.hash ?? "";
}

async function targetOf(archive: string, { record, visit }: PageRecord): Promise<Target | undefined> {
  const { key, url, state, duplicateOf } = record;
  if (record.auxiliary) return undefined;
  if (state === "skipped" && duplicateOf !== undefined) return { key, url, leadsTo: duplicateOf };
  if (state !== "fetched" || !visit) return undefined;
  if (visit.location) {
    return { key, url, leadsTo: fingerprintOf(urlKey(visit.location)), fragment: await fragmentOf(archive, visit) };
  }
  if (!visit.record || visit.status! >= 300) return undefined;
  return { key, url, content: await contentOf(archive, url, visit), leadsTo: duplicateOf };
}

function saysTheSame(copy: VisitRecord, original: VisitRecord): boolean {
  if (copy.mediaType !== original.mediaType) return false;
  if (documentOf(copy).digest === documentOf(original).digest) return true;
  const [text, originalText] = [copy, original].map(({ sketch }) => sketch && unpackSketch(sketch).textHash);
  return text !== undefined && text === originalText && copy.title === original.title;
}

/** Whether the original has all the copy's text, and leads to every saved file that the copy leads to. */
async function isDispensable(store: StoreReader, targets: Targets, key: string): Promise<boolean> {
  const copy = await store.page(key);
  const original = copy?.duplicateOf === undefined ? undefined : await store.page(urlKey(copy.duplicateOf));
  const landing = targets.landingOf(fingerprintOf(key));
  if (!landing || !copy?.visit || !original?.visit || !saysTheSame(copy.visit, original.visit)) return false;
  const [own, shared] = [copy.visit, original.visit].map(({ links }) =>
    unpackLinks(links ?? new Uint8Array()).map(({ fingerprint }) => targets.landingOf(fingerprint)?.fingerprint),
  );
  const reached = new Set([undefined, landing.fingerprint, ...shared!]);
  return own!.every((fingerprint) => reached.has(fingerprint));
}

export async function planMirror(job: ExportJob, targets: Targets, losses: Losses): Promise<void> {
  for await (const batch of job.store.pages({})) {
    await pace(job);
    for (const page of batch) {
      const { record, revisit, rendered } = page.visit ?? {};
      const target = await targetOf(job.archive, page).catch((error) =>
        losses.note(error, page.record.url, [record, revisit, rendered]),
      );
      if (target) targets.add(target);
    }
  }
  // A copy that gets its own file may be what sets apart another that links to it.
  for (let changed = true; changed; ) {
    changed = false;
    for (const { key } of targets.list("copies")) {
      await pace(job);
      if (await isDispensable(job.store, targets, key)) continue;
      targets.separate(key);
      changed = true;
    }
  }
}
