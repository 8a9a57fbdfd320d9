import { type FetchResponse, header } from "../model/fetcher.js";
import type { FailureReason, UrlRecord, VisitRecord, WarcPosition } from "../model/records.js";
import type { Answered } from "./outcome.js";

/** The visit of an answer, as yet without its sketch and links. */
export function visitOf(
  { entry, response, analysis }: Answered,
  { record, revisit }: Pick<VisitRecord, "record" | "revisit">,
): VisitRecord {
  return {
    key: entry.key,
    fingerprint: entry.fingerprint,
    fetchedAt: response.startedAt,
    aside: false,
    status: response.status,
    failure: undefined,
    mediaType: analysis.mediaType,
    charset: analysis.charset,
    type: analysis.type,
    title: analysis.title,
    location: analysis.location,
    bytes: response.body.length,
    digest: analysis.capture.digest,
    etag: header(response, "etag"),
    lastModified: header(response, "last-modified"),
    directives: analysis.directives,
    note: analysis.note,
    record,
    revisit,
    sketch: undefined,
    links: undefined,
  };
}

/** The visit of a 304 or an identical answer: the one before it, seen again. */
export function repeatedVisit(previous: VisitRecord, response: FetchResponse, revisit: WarcPosition): VisitRecord {
  return {
    ...previous,
    fetchedAt: response.startedAt,
    notModified: response.status === 304,
    etag: header(response, "etag") ?? previous.etag,
    lastModified: header(response, "last-modified") ?? previous.lastModified,
    revisit,
  };
}

export function failedVisit(
  { key, fingerprint }: UrlRecord,
  failure: FailureReason,
  response: FetchResponse | undefined,
  at: number,
): VisitRecord {
  return {
    key,
    fingerprint,
    fetchedAt: at,
    status: response?.status,
    failure,
    bytes: response?.body.length ?? 0,
    directives: 0,
  };
}
