import type { ChangeRecord } from "../model/changes.js";
import type { FetchFailure, FetchResponse } from "../model/fetcher.js";
import type { Link } from "../model/links.js";
import type { ArchivedPayload, Suspicion, Verdict, VisitRecord } from "../model/records.js";
import type { RunContext } from "./context.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { Lookup } from "./feature.js";
import type { OriginQueue } from "./frontier/host.js";
import type { ParsedPage } from "./parse/parser.js";

/** What a response means for the version of its page that is stored. */
export type Standing =
  | { kind: "replaced" }
  /** The stored version still holds. */
  | { kind: "same" }
  /** The response is no reason to give the stored version up, as yet. */
  | { kind: "doubted"; rule: string }
  | { kind: "gone"; verdict: Verdict };

/** What a browser made of a page. */
export interface Rendition {
  html: Uint8Array;
  digest: string;
  /** The WARC records of the data and frames that it loaded. */
  loaded: Uint8Array;
  /** In PNG. */
  screenshot?: Uint8Array;
}

/** A response on its way to the archive. Features fill in the optional fields. */
export interface Fetched {
  kind: "fetched";
  entry: CrawlUrl;
  response: FetchResponse;
  /** Of the rendition if there is one, apart from its capture, media type and charset. */
  parsed: ParsedPage;
  standing: Standing;
  rendition?: Rendition;
  /** Why it was not rendered although it should have been. */
  unrendered?: string;
  /** It is built by its scripts, which got a 401 and no data. */
  wasDenied?: boolean;
  /** Set if the response is archived already, as that of the page whose hash route this is: its record, and that one's id. */
  shell?: { record: ArchivedPayload; id: string };
  /** A visit of any URL with the same payload, which is then not stored again. */
  twin?: VisitRecord;
  /** Set if the page does not vouch for its links. It holds those to unknown URLs. */
  suspects?: ReadonlyMap<Link, Suspicion>;
  change?: ChangeRecord;
}

export interface Failed extends Pick<Fetched, "entry" | "shell"> {
  kind: "failed";
  failure: FetchFailure;
  /** If the server did answer, but with something that is of no use. */
  response?: FetchResponse;
}

/** What a step that ran outside the crawl's loop hands back to it. Only the loop changes entries. */
export type UrlOutcome =
  | Fetched
  | Failed
  | { kind: "refused"; entry: CrawlUrl; verdict: Verdict }
  | { kind: "lookup"; entry: CrawlUrl; lookUp: Lookup };

/** `prepared`: a step was taken towards an origin's address, its robots.txt, or what a feature needs there. */
export type Outcome = UrlOutcome | { kind: "prepared"; queue: OriginQueue };

export function fetched(
  entry: CrawlUrl,
  response: FetchResponse,
  parsed: ParsedPage,
  shell?: Fetched["shell"],
): Fetched {
  return { kind: "fetched", entry, response, parsed, shell, standing: { kind: "replaced" } };
}

/**
 * The page with a rendered document in place of its own. `links` are those that the document's markup does not show.
 * What the server sent is inherited too, since the browser drops `noscript`, and a script may take out a directive.
 */
export async function withDocument(
  run: RunContext,
  page: Fetched,
  document: Omit<Rendition, "digest">,
  links: readonly Link[] = [],
): Promise<Fetched | FetchFailure> {
  const { entry, response, parsed: sent } = page;
  const headers = new Map(response.headers).set("content-type", ["text/html; charset=utf-8"]);
  headers.delete("content-encoding");
  const inherited = { links: [...sent.links, ...links], directives: sent.directives };
  const own = await run.parse(entry, { ...response, url: entry.url, headers, body: document.html }, inherited);
  if (own.kind === "failure") return own;
  const { capture, mediaType, charset } = sent;
  const readings = { ...sent.readings, ...own.readings };
  return {
    ...page,
    parsed: {
      ...own,
      capture,
      mediaType,
      charset,
      readings,
      note: own.note ?? sent.note,
      shell: undefined,
      control: undefined,
    },
    rendition: { ...document, digest: own.capture.digest },
  };
}
