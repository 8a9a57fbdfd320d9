import type { FailureReason } from "./records.js";

/** A body too large for memory, in a temporary file. */
export interface SpooledBody {
  file: string;
  length: number;
}

export type Body = Uint8Array | SpooledBody;

export interface FetchRequest {
  url: string;
  /** In upper case; GET if absent. The response to HEAD has an empty body, whatever its head says. */
  method?: string;
  /** Sent with its Content-Length. GET and HEAD take none. */
  body?: Uint8Array;
  /** Added to the usual headers, in place of any of the same name. An empty value removes one. */
  headers?: readonly (readonly [string, string])[];
  /** Send no cookie and none of the user's headers or logins, and keep no cookie: another site is asking. */
  anonymous?: boolean;
  /** Keep only this many bytes of a longer body, where otherwise it would fail as too large. */
  keepFirst?: number;
  /** Called just before the request is written to its socket. */
  onSend?: () => void;
  /** Hears of each Set-Cookie line of the response, which then counts only if it is passed to `keep`, now or later. */
  onCookie?(line: string, keep: (line: string) => void): void;
}

/** A complete response. It holds no secrets, and can be sent to another thread. */
export interface FetchResponse {
  kind: "response";
  url: string;
  status: number;
  /** By lower-case name. Values are Latin-1. */
  headers: Map<string, string[]>;
  /** The two heads as they are archived, up to and including the empty line. */
  requestHead: string;
  responseHead: string;
  /** Still in its Content-Encoding, without chunk framing. */
  body: Body;
  address: string | undefined;
  startedAt: number;
  /** From the request's write to the response's head. */
  latencyMs: number;
  sentCredentials: boolean;
}

export interface FetchFailure {
  kind: "failure";
  /** `cancelled` is the crawler's own doing, and `private-address` its refusal. */
  reason: FailureReason | "cancelled" | "private-address";
  message: string;
  /** Whether trying again could help. */
  transient: boolean;
  /** The next try will be made differently, as on a new connection, so this one should not count. */
  freeRetry?: boolean;
  /** Of the response that counts as this failure. */
  status?: number;
}

export type FetchResult = FetchResponse | FetchFailure;

/** A request under way. `result` rejects only for an error of this machine, such as a full disk. */
export interface Download {
  result: Promise<FetchResult>;
  cancel: () => void;
}

/** Where a host's requests go. Hosts with one `address` share a limit. */
export interface Endpoint {
  kind: "endpoint";
  address: string;
  loopback: boolean;
  /** Its address is not public. */
  isPrivate?: boolean;
  /** Why a page at a public address may not lead there, if it may not. */
  closedToPublic?: string;
}

/** Makes single requests. It follows no redirect and knows nothing of politeness. */
export interface Fetcher {
  /** Resolves and checks an origin's address without contacting it. */
  locate(origin: string): Promise<Endpoint | FetchFailure>;
  fetch(request: FetchRequest): Download;
  /** Gives back the memory or the file that a body takes. */
  release(body: Body): void;
  /** The earliest time at which the bandwidth limit allows another request. */
  readonly readyAt: number;
  close(): Promise<void>;
}

export function failure(reason: FetchFailure["reason"], message: string, transient = false): FetchFailure {
  return { kind: "failure", reason, message, transient };
}

/** Carries a failure through code that throws. */
export class FetchError extends Error {
  readonly failure: FetchFailure;

  constructor(reason: FetchFailure["reason"], message: string, transient = false) {
    super(message);
    this.failure = failure(reason, message, transient);
  }
}

/** For `catch`: turns a `FetchError` into undefined, and lets an error of this machine pass. */
export function unlessUnreadable(error: unknown): undefined {
  if (!(error instanceof FetchError)) throw error;
}

/** The first value of a header, by its lower-case name. */
export function header(response: Pick<FetchResponse, "headers">, name: string): string | undefined {
  return response.headers.get(name)?.[0];
}

/** The cookies that sites have set, as one text for each registered domain. */
export interface CookieJars {
  has(domain: string): boolean;
  restore(domain: string, text: string): void;
  takeChanges(): Map<string, string>;
}
