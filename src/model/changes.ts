/** `added`: new, or back. `changed`: in title, main text or links. `removed`: gone. `moved`: it redirects. */
export type ChangeKind = "added" | "changed" | "removed" | "moved";

/** A piece of a diff. A line break in one of the type "same" ends a passage. */
export interface DiffPart {
  type: "same" | "removed" | "added";
  text: string;
}

const MARKS = { same: ["", ""], removed: ["[-", "-]"], added: ["{+", "+}"] };

export function markedUp(parts: readonly DiffPart[]): string {
  return parts.map(({ type, text }) => MARKS[type].join(text)).join("");
}

/** How a page's main text and links differ from before. */
export interface Difference {
  /** The changed passages with a few words around them: `[-removed-]` and `{+added+}`, a passage to a line. */
  diff?: string;
  /** The same in pieces, for a program: a page's own text may hold those marks. */
  parts?: DiffPart[];
  linksAdded?: string[];
  linksRemoved?: string[];
}

export interface ChangeRecord extends Difference {
  url: string;
  kind: ChangeKind;
  at: number;
  /** Where a page has moved to. */
  location?: string;
  /** What differs outside the main content, and whether that is all. */
  rest?: Difference;
  isMinor?: boolean;
  /** Whether the page was a copy or a soft 404 until then. Undefined in a change of format 1. */
  wasLeftOut?: boolean;
}

/** A change as the store has it. Ids only grow. */
export interface StoredChange extends ChangeRecord {
  id: number;
  run: number;
}

/** How often a kind of hint was borne out: the visits that found `[a change, none]`, when it spoke and when it did not. */
export type HintRecord = [spokeChanged: number, spokeSame: number, silentChanged: number, silentSame: number];

/** What revisits have shown of one page. Old evidence fades, so the counts are not whole. Times are milliseconds. */
export interface Watch {
  /** When it was last seen for certain. */
  seenAt: number;
  /** The intervals between visits that held a change: how many, and their summed length. */
  changes: number;
  changedMs: number;
  /** The summed length of those that held none. */
  quietMs: number;
  /** Since the last change, or the first visit. */
  quietSince: number;
  /** Links to unknown URLs that its changes have brought. */
  newLinks: number;
  /** Tries in a row that got no response. */
  failures?: number;
  /** The run in which it first answered 404. */
  missingSince?: number;
  /** Hashes of the places in its text that differ at every fetch. */
  restless?: number[];
  /** How long its cache headers said that it would stay as it is. */
  freshForMs?: number;
  /** A sitemap or feed announcing a change, and cache headers promising none. */
  listed?: HintRecord;
  cached?: HintRecord;
}
