import type { ByteSource } from "../../content/http/byte-source.js";
import { codingsOf, decode } from "../../content/http/content-encoding.js";
import type { FetchResponse } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import type { VisitRecord, WarcPosition } from "../../model/records.js";
import { readResponse } from "../../warc/reader.js";

/** An archived body without its Content-Encoding. */
export async function storedBody(archive: string, position: WarcPosition): Promise<ByteSource> {
  const { headers, body } = await readResponse(archive, position);
  return decode(body, codingsOf(headers));
}

/** An archived visit as the response that it was, but decoded, and cut at the length that is ever parsed. */
export async function storedResponse(
  archive: string,
  url: string,
  visit: VisitRecord,
  limit: number = LIMITS.parsedBytes,
): Promise<FetchResponse & { body: Buffer }> {
  const { headers, body: chunks } = await readResponse(archive, visit.record!);
  const body = await (await decode(chunks, codingsOf(headers))).collect(limit);
  headers.delete("content-encoding");
  const exchange = { requestHead: "", responseHead: "", address: undefined, latencyMs: 0, sentCredentials: false };
  return { kind: "response", url, status: visit.status!, headers, body, startedAt: visit.fetchedAt, ...exchange };
}
