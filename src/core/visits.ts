import { termsOf } from "../features/recrawl/revisits.js";
import { type FetchResponse, header } from "../model/fetcher.js";
import type { FailureReason, UrlRecord, VisitRecord, WarcPosition } from "../model/records.js";
import type { Answered } from "./outcome.js";

export type Archived = Pick<VisitRecord, "record" | "revisit" | "rendered">;

/** The visit of a response, as yet without its sketch and links. */
export function visitOf(
  { entry, response, parsed, shell }: Answered,
  { record, revisit, rendered }: Archived,
): VisitRecord {
  return {
    key: entry.key,
    fingerprint: entry.fingerprint,
    fetchedAt: response.startedAt,
    aside: false,
    status: response.status,
    failure: undefined,
    mediaType: parsed.mediaType,
    charset: parsed.charset,
    type: parsed.type,
    title: parsed.title,
    location: parsed.location,
    bytes: shell ? 0 : response.body.length,
    digest: parsed.capture.digest,
    etag: header(response, "etag"),
    lastModified: header(response, "last-modified"),
    terms: termsOf(response),
    directives: parsed.directives,
    note: parsed.note,
    record,
    revisit,
    rendered,
    sketch: undefined,
    links: undefined,
  };
}

/** The visit of a 304 or an identical answer: the one before it, seen again. */
export function repeatedVisit(
  previous: VisitRecord,
  response: FetchResponse,
  revisit: WarcPosition | undefined,
): VisitRecord {
  const confirmed = response.status === 304 ? previous : undefined;
  return {
    ...previous,
    fetchedAt: response.startedAt,
    notModified: response.status === 304,
    etag: header(response, "etag") ?? confirmed?.etag,
    lastModified: header(response, "last-modified") ?? confirmed?.lastModified,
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
