import { type FetchResponse, header } from "../model/fetcher.js";
import type { FailureReason, UrlRecord, VisitRecord, WarcPosition } from "../model/records.js";
import type { Fetched } from "./outcome.js";

export type Archived = Pick<VisitRecord, "record" | "revisit" | "rendered">;

const TERMS = ["x-robots-tag", "content-signal", "content-usage"];

/** The headers that say how a page may be used, as one text. */
export function termsOf({ headers }: Pick<FetchResponse, "headers">): string {
  let terms = "";
  for (const name of TERMS) if (headers.has(name)) terms += `${name}: ${headers.get(name)!.join(", ")}\n`;
  return terms;
}

/** Whether a stored visit's record also stands for a response with the same body. */
export function hasSameHeaders({ response, parsed }: Fetched, visit: VisitRecord): boolean {
  const { mediaType, charset } = parsed;
  return termsOf(response) === visit.terms && mediaType === visit.mediaType && charset === visit.charset;
}

/** The visit of a response, as yet without its sketch and links. */
export function visitOf(
  { entry, response, parsed, shell }: Fetched,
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

/** The visit of a 304 or an identical response: the one before it, seen again. */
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
