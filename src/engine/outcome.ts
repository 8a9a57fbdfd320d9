import type { Capture } from "../archive/capture.js";
import type { Entry } from "../frontier/entry.js";
import type { Lane } from "../frontier/host.js";
import type { FetchFailure, FetchResponse } from "../model/fetcher.js";
import type { ArchivedPayload, Verdict } from "../model/records.js";
import type { Analysis } from "./analysis/analyze.js";

/** What a browser made of a page. */
export interface Rendition {
  html: Uint8Array;
  digest: string;
  /** The WARC records of the data and frames that it loaded. */
  loaded: Uint8Array;
}

/** An archived answer from which hash routes are rendered without a request of their own. */
export interface KeptShell {
  response: FetchResponse;
  record: ArchivedPayload;
  /** Of its WARC record. */
  id: string;
}

export interface Answered {
  kind: "answered";
  entry: Entry;
  response: FetchResponse;
  /** Of the rendition if there is one, apart from its capture, media type and charset. */
  analysis: Analysis;
  rendition?: Rendition;
  /** Why it was not rendered although it should have been. */
  unrendered?: string;
  /** Set if the response is this one's. */
  shell?: KeptShell;
}

/** Tells one document from another, which the digest of an application's shell does not. */
export function documentDigest({ rendition, analysis }: Answered): string {
  return rendition?.digest ?? analysis.capture.digest;
}

export interface Failed {
  kind: "failed";
  entry: Entry;
  failure: FetchFailure;
  /** If the server did answer, but with something that is of no use. */
  response?: FetchResponse;
  shell?: KeptShell;
}

/** Decided without a request. */
export interface Refused {
  kind: "refused";
  entry: Entry;
  verdict: Verdict;
}

/** The store must be asked before it is fetched: for its last visit, or whether it is a known page in another spelling. */
export interface Doubtful {
  kind: "doubtful";
  entry: Entry;
}

/** It is not asked for, since its section seems down. */
export interface Spared {
  kind: "spared";
  entry: Entry;
}

/** A step was taken towards a lane's being ready for its URLs. */
export interface Prepared {
  kind: "prepared";
  lane: Lane;
  captures: Capture[];
  /** Set when this step brought the lane its robots.txt, and whether that differs from the one before. */
  robots?: { changed: boolean };
}

/** What a step that ran outside the crawl's loop hands back to it. Only the loop changes entries. */
export type Outcome = Answered | Failed | Refused | Doubtful | Spared | Prepared;
