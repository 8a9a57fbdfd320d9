import type { Finding, Reply } from "../../model/findings.js";
import type { StoreReader } from "../../model/store.js";
import type { Scratch } from "../../store/sqlite/scratch.js";
import type { Scope } from "../../url/scope.js";
import type { Reread } from "./markup.js";
import type { Targets } from "./targets.js";

export interface CheckProgress {
  /** Pages are read and then outside links are probed. */
  step: "reading" | "probing";
  done: number;
  total?: number;
}

/** What a check is given. It knows no more of where a crawl is kept, or how requests are made, than this. */
export interface CheckPlan {
  store: StoreReader;
  reread: Reread;
  scope: Scope;
  /** Only what can be reached from these, or from a sitemap, is reported on. */
  starts: readonly string[];
  /** How many of them, from the first on, visitors come to without a link. */
  entrances: number;
  /** A response from before this time says nothing of the site as it is now. */
  since: number;
  /** Whether to validate the markup. */
  html: boolean;
  map(url: string): string;
  /** Takes a URL with any fragment, or a reference that is no URL. */
  isIgnored(url: string): boolean;
  /** Without it, no request is made. */
  probe?(url: string, withGet: boolean): Promise<Reply>;
  /** What the user calls a URL, and what else there is to say of one that answers 404. */
  nameOf(url: string): string;
  explainMissing?(url: string): string | undefined;
  signal?: AbortSignal;
  onProgress?(progress: CheckProgress): void;
}

/** What the steps of one check share. */
export interface CheckContext {
  plan: CheckPlan;
  scratch: Scratch;
  targets: Targets;
  /** Findings with the same `subject` and message are one problem. */
  report(finding: Finding, subject?: string): void;
}
