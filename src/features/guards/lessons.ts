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

/** What the guards have learned of one host. Each part is bounded. */
export interface Lessons {
  productivePages: number;
  budgets: Record<string, Budget>;
  parts: Record<string, PartEvidence>;
  noise: Record<string, Noise>;
  /** By the folder that was probed. `null` while there is no response, or if it was an honest one. */
  missing: Record<string, MissingPage | null>;
}
