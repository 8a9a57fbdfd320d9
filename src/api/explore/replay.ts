import { detectCharset } from "../../content/text/charset.js";
import { LIMITS } from "../../model/limits.js";
import { documentOf, type VisitRecord } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import { SYNTAXES } from "../../products/export/mirror/rewrite.js";
import { SourceText } from "../../products/export/mirror/source-text.js";
import { serialise, urlKey } from "../../url/key.js";
import { storedBody } from "../stored-body.js";
import type { Explored } from "./explorer.js";
import { type Addressing, replayEdits } from "./replay-edits.js";

export interface Replayed {
  mediaType: string;
  charset?: string;
  body: AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** The visit of then, or for a file that was first fetched later than its page, the one after. */
async function visitNear(store: StoreReader, key: string, time: number): Promise<VisitRecord | undefined> {
  const visits = (await store.history(key)).filter(({ aside, record }) => !aside && record);
  return visits.findLast(({ fetchedAt }) => fetchedAt <= time) ?? visits[0];
}

/** Follows redirects, and goes from a spelling that was skipped to the one that was fetched. */
async function landingOf(
  store: StoreReader,
  given: string,
  at: number | undefined,
): Promise<{ url: string; visit: VisitRecord } | undefined> {
  let url: string | undefined = given;
  for (let hops = 0; url && hops <= LIMITS.redirects; hops++) {
    const parsed = URL.parse(url);
    const plain = parsed && serialise(parsed);
    const page = plain ? await store.page(urlKey(plain)) : undefined;
    if (!page) return undefined;
    const visit: VisitRecord | undefined = at === undefined ? page.visit : await visitNear(store, page.record.key, at);
    if (visit?.record && !visit.location) return { url: page.record.url, visit };
    url = visit?.location ?? page.duplicateOf;
  }
  return undefined;
}

/** An archived body, or what a browser made of it, with all references leading to the caller's addresses. */
export async function replay(
  { store, archive }: Explored,
  given: string,
  at: number | undefined,
  addressOf: Addressing,
): Promise<Replayed | undefined> {
  const landing = await landingOf(store, given, at);
  if (!landing) return undefined;
  const { record, mediaType = "application/octet-stream", charset: declared } = documentOf(landing.visit);
  const body = await storedBody(archive, record!);
  const syntax = SYNTAXES.get(mediaType);
  if (!syntax) return { mediaType, charset: declared, body };
  const bytes = await body.collect(LIMITS.parsedBytes);
  const source = new SourceText(bytes, detectCharset(bytes, { declared, syntax }));
  const edited = source.edited(replayEdits(source, syntax, landing.url, addressOf));
  return { mediaType, charset: source.charset, body: [edited] };
}
