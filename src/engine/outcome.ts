import type { Capture } from "../archive/capture.js";
import type { Entry } from "../frontier/entry.js";
import type { Lane } from "../frontier/host.js";
import type { FetchFailure, FetchResponse } from "../model/fetcher.js";
import type { Verdict } from "../model/records.js";
import type { Analysis } from "./analysis/analyze.js";

export interface Answered {
  kind: "answered";
  entry: Entry;
  response: FetchResponse;
  analysis: Analysis;
}

export interface Failed {
  kind: "failed";
  entry: Entry;
  failure: FetchFailure;
  /** If the server did answer, but with something that is of no use. */
  response?: FetchResponse;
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

/** A step was taken towards a lane's being ready for its URLs. */
export interface Prepared {
  kind: "prepared";
  lane: Lane;
  captures: Capture[];
  /** Set when this step brought the lane its robots.txt, and whether that differs from the one before. */
  robots?: { changed: boolean };
}

/** What a step that ran outside the crawl's loop hands back to it. Only the loop changes entries. */
export type Outcome = Answered | Failed | Refused | Doubtful | Prepared;
