import type { ByteSource } from "../../content/http/byte-source.js";
import { codingsOf, decode } from "../../content/http/content-encoding.js";
import { decodeText } from "../../content/text/charset.js";
import type { Recorded } from "../../core/recorder.js";
import type { ChangeKind } from "../../model/changes.js";
import type { DocumentType } from "../../model/document.js";
import { LinkFlag } from "../../model/links.js";
import type { FailureReason } from "../../model/records.js";
import type { ContentOptions, PageDocument } from "./visit-document.js";

interface VisitBase {
  url: string;
  depth: number;
  fetchedAt: Date;
  /** In a recrawl, set if the visit found a change. */
  change?: ChangeKind;
}

interface ResponseBase extends VisitBase {
  status: number;
  /** By lower-case name. Cookies are left out. */
  headers: Record<string, string>;
}

interface Readable {
  type?: DocumentType;
  mediaType?: string;
  title?: string;
  /** Whether it was run in a browser. Its title, links and text are then those of the rendered document. */
  rendered: boolean;
  /** The body as it was sent, without its Content-Encoding. One above 4 MB is read from the archive, which must still be there. */
  body(): Promise<Buffer>;
  /** The rendered document, or else the body in its own charset. */
  text(): Promise<string>;
  /** Its main content as text and Markdown, with its metadata. */
  document(options?: ContentOptions): Promise<PageDocument>;
}

/** A successful response of any type. */
export interface PageVisit extends ResponseBase, Readable {
  kind: "page";
  /** The absolute URLs that it links to, whether or not they are followed. */
  links: string[];
}

/** One hop of a redirect. */
export interface RedirectVisit extends ResponseBase {
  kind: "redirect";
  location: string;
}

/** A response such as 404 or 403. */
export interface ErrorVisit extends ResponseBase, Readable {
  kind: "error";
}

/** No usable response came, after all retries. */
export interface FailedVisit extends VisitBase {
  kind: "failure";
  reason: FailureReason;
  message: string;
  status?: number;
}

/** What became of one request of a run. Tell them apart by `kind`. */
export type Visit = PageVisit | RedirectVisit | ErrorVisit | FailedVisit;

const NAVIGABLE = LinkFlag.Link | LinkFlag.Feed | LinkFlag.Listed | LinkFlag.Forbidden;

/** All that a visit needs of what a run records. */
interface Outcome extends Omit<Recorded, "record" | "visit"> {
  record: Pick<Recorded["record"], "url" | "depth">;
  visit: Pick<Recorded["visit"], "fetchedAt" | "directives"> & Partial<Recorded["visit"]>;
}

export function toVisit(
  { record, visit, response, html, links, rule, change, robots }: Outcome,
  fromArchive: () => Promise<ByteSource>,
): Visit {
  const base = {
    url: record.url,
    depth: record.depth,
    fetchedAt: new Date(visit.fetchedAt),
    ...(change && { change: change.kind }),
  };
  if (visit.failure || !response) {
    return { kind: "failure", ...base, reason: visit.failure!, message: rule!, status: visit.status };
  }
  const { status, body: kept } = response;
  const headers = Object.fromEntries([...response.headers].map(([name, values]) => [name, values.join(", ")]));
  if (visit.location) return { kind: "redirect", ...base, status, headers, location: visit.location };

  const codings = codingsOf(response.headers);
  const body = async (): Promise<Buffer> =>
    (await (kept instanceof Uint8Array && !visit.notModified ? decode([kept], codings) : fromArchive())).collect(
      Infinity,
    );
  const text = async (): Promise<string> =>
    html ? decodeText(html, "utf-8") : decodeText(await body(), visit.charset ?? "utf-8");
  const document = async (options: ContentOptions = {}): Promise<PageDocument> => {
    const { documentOf } = await import("./visit-document.js");
    return documentOf({ ...visit, url: base.url, headers, robots, rendition: html, body }, options);
  };
  const common = {
    ...base,
    status,
    headers,
    type: visit.type,
    mediaType: visit.mediaType,
    title: visit.title,
    rendered: html !== undefined,
    body,
    text,
    document,
  };
  if (status >= 400) return { kind: "error", ...common };
  return { kind: "page", ...common, links: links.filter(({ flags }) => flags & NAVIGABLE).map(({ url }) => url) };
}
