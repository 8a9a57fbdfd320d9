import type { GuessLessons, KnownForm } from "../features/forms/model.js";
import type { Outage } from "./records.js";

/** Marks a URL that only barren pages link to. */
export interface Suspicion {
  /** The pattern of the first barren page on the way here, whose budget pays for it. */
  pattern: string;
  /** A hash of that page's folder. */
  stretch: number;
  /** No URL with a name of this shape had come up in the stretch before. */
  newName: boolean;
  /** A hash of the page that first linked to it. */
  parent: number;
  /** It looks like the next page after that one. */
  isNext?: boolean;
  /** A hash of what set the URL of the first copy on the way here apart from its original's, such as `/v2`. */
  variant?: number;
  /** Its parent was a later copy with that same difference. */
  inMirror?: boolean;
}

export interface Budget {
  /** How many more barren pages may be fetched. */
  balance: number;
  barren: number;
  productive: number;
  /** URLs have been set aside for want of it. */
  cut: boolean;
  /** Among them were some with a new name, which may overdraw it. */
  cutNamed?: boolean;
  /** Fetches beyond the budget since the last productive page, by the shape of their URL. */
  samples: Record<string, number>;
}

/** What pairs of URLs that differ in one part have shown. */
export interface PartEvidence {
  same: number;
  different: number;
  /** Hashes of the first few distinct pages that had a same pair. */
  pages: number[];
  /** Requests that the rule has had a say in. */
  spared: number;
}

/** The own features of a host's answer for a URL that cannot exist. `telling` are those that the URL plays no part in. */
export interface MissingPage {
  telling: number[];
  all: number[];
}

/** A number of features of each kind that can be news. */
export type Tally = [words: number, figures: number, media: number];

/** What asking for pages of one pattern a second time has shown. */
export interface Noise {
  /** Pages until the next look, and between that and the last. */
  wait: number;
  gap: number;
  /** What was new at the latest looks. */
  looks: Tally[];
}

/** What rendering has added to the pages of one pattern. */
export interface RenderLesson {
  /** It has added something at least once, and nothing so many times since. */
  gained: boolean;
  misses: number;
  /** Pages that were left alone since then, of which one in `gap` is tried. */
  passed: number;
  gap: number;
  /** A hash of what the latest rendering added. */
  added?: number;
}

/** Names the stored number of the last run in which the user accepted outages. */
export const ACCEPTED_IN_RUN = "outagesAcceptedIn";

/** A section of a host that has been down in each run since some time. */
export interface KnownOutage {
  folder: string;
  since: number;
  /** The first two runs that saw it, and the latest. */
  runs: number[];
  /** What that one found, for the other processes of a cluster. */
  found?: Outage[];
}

/** What the guards have learned of one host. Each part is bounded. */
export interface Lessons {
  productivePages: number;
  budgets: Record<string, Budget>;
  parts: Record<string, PartEvidence>;
  noise?: Record<string, Noise>;
  /** By the folder that was probed. `null` while there is no response, or if it was an honest one. */
  missing: Record<string, MissingPage | null>;
  rendering?: Record<string, RenderLesson>;
  outages?: KnownOutage[];
  /** Only with `--script-links` and with `--forms`. */
  guesses?: GuessLessons;
  forms?: Record<string, KnownForm>;
}
