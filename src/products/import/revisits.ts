import type { VisitRecord } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import { BodyCollector, type BodySpace } from "../../net/bodies.js";
import type { ResponseHead } from "../../net/transport.js";
import type { Scratch } from "../../store/sqlite/scratch.js";
import { unlessLost } from "../../warc/damage.js";
import { readResponse } from "../../warc/reader.js";
import { isCutShort } from "../repair/replay.js";
import type { Bodies } from "./bodies.js";
import type { Capture } from "./captures.js";
import { fieldOf, parseResponse } from "./messages.js";
import { hasDigest } from "./records.js";

/** The crawl that an import adds to. */
export interface TargetCrawl {
  store: StoreReader;
  archive: string;
}

type Original = Pick<Capture, "head" | "digest" | "isCut">;

/** The ways in which a revisit may name its original, the surest first. A date may have lost its milliseconds. */
const ORIGINALS = [
  "id = @refersTo",
  "stated = @stated AND key = @refersToKey",
  "key = @refersToKey AND at BETWEEN @refersToAt - 999 AND @refersToAt + 999",
  "stated = @stated",
  "@isVague AND key = @refersToKey AND at <= @at AND head ->> 'status' = 200 ORDER BY at DESC",
].map(
  (condition) =>
    `SELECT head, digest, isCut FROM captures WHERE digest NOT NULL AND confirms IS NULL AND ${condition} LIMIT 1`,
);
/** Some tools digest a body with its chunk framing, which is not stored. This keeps their word for a later import's revisits. */
export const STATED_DIGEST = "X-Crawler-Payload-Digest";

/** Finds the responses that revisit records stand for: among an import's captures, or else in the crawl. */
export class Revisits {
  readonly #scratch: Scratch;
  readonly #bodies: Bodies;
  readonly #space: BodySpace;

  constructor(scratch: Scratch, bodies: Bodies, space: BodySpace) {
    this.#scratch = scratch;
    this.#bodies = bodies;
    this.#space = space;
  }

  /** Gives a revisit the body of its original, and says whether one was found. */
  async resolve(revisit: Capture, crawl: TargetCrawl | undefined): Promise<boolean> {
    const own: ResponseHead | null = JSON.parse(revisit.head ?? "null");
    // A 304 has no payload, so a digest that it states may be of nothing.
    const stated =
      revisit.stated && (await hasDigest(() => [], revisit.stated)) && own?.status === 304 ? null : revisit.stated;
    const isVague = !revisit.refersToAt && (!stated || own?.status === 304);
    const named = { ...revisit, stated, isVague: Number(isVague) };
    let original: Original | undefined;
    for (const query of ORIGINALS) original ??= this.#scratch.all<Capture>(query, named)[0];
    original ??= crawl && (await this.#fromCrawl(named, crawl).catch(unlessLost));
    // A redirect is whole without its body.
    if (own && own.status !== 304 && fieldOf(own, "location"))
      original ??= { head: null, digest: await this.#bodies.keep(Buffer.alloc(0)), isCut: 0 };
    if (!original) return false;
    const { head, digest, isCut } = original;
    const query = "UPDATE captures SET head = ?, confirms = ?, digest = ?, isCut = ? WHERE rowid = ?";
    this.#scratch.run(query, revisit.head ?? head, own?.status === 304 ? head : null, digest, isCut, revisit.seq);
    return true;
  }

  /** Another tool's ids and digests are not stored, so it goes by the original's URL, and its date or its bytes. */
  async #fromCrawl(
    { refersToKey, refersToAt, stated, at, isVague }: Capture & { isVague: number },
    { store, archive }: TargetCrawl,
  ): Promise<Original | undefined> {
    const isOriginal = async ({ record, revisit, fetchedAt, status }: VisitRecord): Promise<boolean | undefined> => {
      if (refersToAt) return Math.abs(fetchedAt - refersToAt) < 1000;
      if (isVague) return fetchedAt <= at && status === 200;
      const { headers } = await readResponse(archive, revisit ?? record!);
      if (headers.get(STATED_DIGEST.toLowerCase())?.includes(stated!)) return true;
      const { body } = await readResponse(archive, record!);
      return hasDigest(() => body, stated!);
    };
    for (const visit of (await store.history(refersToKey!)).reverse()) {
      if (!visit.record || !(await isOriginal(visit))) continue;
      const stored = await readResponse(archive, visit.record);
      const collector = new BodyCollector(this.#space);
      for await (const chunk of stored.body) collector.add(chunk, visit.bytes);
      const body = collector.finish();
      const { head } = (await parseResponse(Buffer.from(stored.head, "latin1"), this.#space))!;
      const original = {
        head: JSON.stringify(head),
        digest: await this.#bodies.keep(body),
        isCut: Number(isCutShort(stored)),
      };
      this.#space.release(body);
      return original;
    }
    return undefined;
  }
}
