import type { Link } from "./links.js";
import type { Root, Suspicion, UrlRecord } from "./records.js";

/** All links to one URL that a worker has come upon between two commits. */
export interface LinkMessage extends Omit<Link, "cues">, Pick<UrlRecord, "depth" | "via" | "chain" | "evidence"> {
  kind: "link";
  suspicion: Suspicion | undefined;
  /** One of them came from a page that vouches for its links. */
  vouched: boolean;
}

/** A publisher says that a URL is new, has changed or is gone. */
export interface Notice extends Pick<Link, "url" | "key"> {
  kind: "notice";
  /** It is the crawl's user who asks for the URL. */
  isWanted?: boolean;
}

/**
 * Only a crawl's writer changes its URLs, and in a cluster only the owner of their shard. Everybody else sends it
 * messages. A worker's are committed with their cause.
 */
export type Message =
  | Notice
  | LinkMessage
  | ({ kind: "copy" } & Pick<UrlRecord, "key" | "duplicateOf" | "soft404" | "rule">)
  | { kind: "trust"; domain: string; trust: number }
  | { kind: "landing"; root: Root }
  /** From the store: two workers have set one mark, and may not have seen each other's page. Both are fingerprints. */
  | { kind: "rival"; page: number; rival: number }
  /** From the store: another worker has taken this page for an original, which it may be no longer. */
  | { kind: "copied"; page: number };
