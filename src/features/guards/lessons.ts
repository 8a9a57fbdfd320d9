export interface Budget {
  /** How many more barren pages may be fetched. */
  balance: number;
  barren: number;
  productive: number;
  /** Pages of mere facts that have led on, since the last productive one. */
  doubtful?: number;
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

/** What a host answers for a URL that cannot exist: its own runs of words, and its facts. */
export interface MissingPage {
  telling: number[];
  facts?: number[];
}

/** What the pages of one kind have been. */
export interface KindEvidence {
  /** Rises with each that was of no use, and falls with each sign that the next may be. */
  against: number;
  /** What the latest of no use was, in words that follow "pages". */
  cause: string;
  /** URLs that are set aside for it. */
  spared: number;
}

/** How much of each kind of news a page has. */
export type Tally = [words: number, facts: number, media: number];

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
  /** `null` for a kind that has given a page worth keeping. */
  kinds: Record<string, KindEvidence | null>;
  /** By the folder that was probed. `null` while there is no response, or if it was an honest one. */
  missing: Record<string, MissingPage | null>;
}
