import type { FetchFailure, FetchResponse } from "../model/fetcher.js";
import type { ArchivedPayload, Verdict } from "../model/records.js";
import type { Capture } from "../warc/capture.js";
import type { CrawlUrl } from "./crawl-url.js";
import type { OriginQueue } from "./frontier/host.js";
import type { ParsedPage } from "./parse/parser.js";

/** What a browser made of a page. */
export interface Rendition {
  html: Uint8Array;
  digest: string;
  /** The WARC records of the data and frames that it loaded. */
  loaded: Uint8Array;
}

/** An archived response from which hash routes are rendered without a request of their own. */
export interface KeptShell {
  response: FetchResponse;
  record: ArchivedPayload;
  /** Of its WARC record. */
  id: string;
}

export interface Answered {
  kind: "answered";
  entry: CrawlUrl;
  response: FetchResponse;
  /** Of the rendition if there is one, apart from its capture, media type and charset. */
  parsed: ParsedPage;
  rendition?: Rendition;
  /** Why it was not rendered although it should have been. */
  unrendered?: string;
  /** Set if the response is this one's. */
  shell?: KeptShell;
}

/** Tells one document from another, which the digest of an application's shell does not. */
export function documentDigest({ rendition, parsed }: Answered): string {
  return rendition?.digest ?? parsed.capture.digest;
}

export interface Failed {
  kind: "failed";
  entry: CrawlUrl;
  failure: FetchFailure;
  /** If the server did answer, but with something that is of no use. */
  response?: FetchResponse;
  shell?: KeptShell;
}

/** Decided without a request. */
export interface Refused {
  kind: "refused";
  entry: CrawlUrl;
  verdict: Verdict;
}

/** The store must be asked before it is fetched: for its last visit, or whether it is a known page in another spelling. */
export interface Doubtful {
  kind: "doubtful";
  entry: CrawlUrl;
}

/** It is not asked for, since its section seems down. */
export interface Spared {
  kind: "spared";
  entry: CrawlUrl;
}

/** A step was taken towards a queue's being ready for its URLs. */
export interface Prepared {
  kind: "prepared";
  queue: OriginQueue;
  captures: Capture[];
  /** Set when this step brought the queue its robots.txt, and whether that differs from the one before. */
  robots?: { changed: boolean };
}

/** What a step that ran outside the crawl's loop hands back to it. Only the loop changes entries. */
export type Outcome = Answered | Failed | Refused | Doubtful | Spared | Prepared;
