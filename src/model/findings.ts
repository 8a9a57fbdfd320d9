import type { FailureReason, SkipReason } from "./records.js";

export const SEVERITIES = ["error", "warning"] as const;
export type Severity = (typeof SEVERITIES)[number];

export type FindingKind =
  "broken-link" | "broken-anchor" | "blocked" | "redirect" | "orphan" | "mixed-content" | "insecure-form" | "html";

/** One thing that is wrong, at one place. */
export interface Finding {
  kind: FindingKind;
  severity: Severity;
  /** The page, style sheet, sitemap or feed that holds the fault. */
  page: string;
  /** Where the link leads, with its fragment if that is what is broken. */
  target?: string;
  /** The response at the end of any redirects. */
  status?: number;
  line?: number;
  message: string;
  /** The validator's name for the rule that the markup breaks. */
  rule?: string;
}

export type Place = Pick<Finding, "page" | "line">;

/** Findings that say the same thing, as those of one template do. */
export interface Problem extends Omit<Finding, keyof Place> {
  findings: number;
  pages: number;
  /** The first few. */
  places: Place[];
}

export type UncheckedReason = SkipReason | "queued" | "too-large" | "pruned" | "ignored" | "offline";

/** URLs that are linked to, and of which it is not known whether they work. */
export interface Unchecked {
  reason: UncheckedReason;
  outside: boolean;
  urls: number;
}

/** The totals of a link check. */
export interface CheckSummary {
  /** Where the check began. */
  start: string[];
  /** HTML pages that were read. */
  pages: number;
  links: number;
  /** The distinct URLs that were checked, and how many of them are outside the scope. */
  urls: number;
  outsideUrls: number;
  /** Problems, each counted once however many pages have it. */
  errors: number;
  warnings: number;
  unchecked: Unchecked[];
  /** Whether it had credentials for the site. */
  signedIn: boolean;
  /** URLs of the site itself that it refused, or that the crawl could not get to. */
  unreached: number;
  /** No finding is as grave as `failOn`, a seed could be read, nothing is `unreached`, and the site took any credentials. */
  passed: boolean;
}

/** What came of asking for one URL. A redirect is not followed. */
export type Reply =
  | {
      kind: "response";
      status: number;
      location?: string;
      /** That of the Location header, which takes the place of the link's own. */
      fragment?: string;
      /** Why it counts as missing, although its status says otherwise. */
      missing?: string;
    }
  | { kind: "failure"; reason: FailureReason; message: string; status?: number }
  | { kind: "unchecked"; reason: UncheckedReason };
