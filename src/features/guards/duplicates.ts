import { nameOf } from "../../url/patterns.js";
import { type Sketch, similarity } from "./sketch.js";

/** A fetched page, as far as telling copies needs it. */
export interface Likeness {
  fingerprint: number;
  origin: string;
  url: string;
  digest: string | undefined;
  title: string | undefined;
  sketch: Sketch | undefined;
}

const NEAR = 0.85;
/** Where one page names the other as canonical, the text need only bear that out. */
const NEAR_IF_CANONICAL = 0.6;
/** For pages of one host whose titles differ, which are mostly two subjects written up from one template. */
const NEAR_DESPITE_TITLE = 0.96;
const SIZE_DESPITE_TITLE = 150;

/**
 * Confirms that a page found through the index is a copy of an earlier one, and says by what.
 * `productive` is whether the new page brought its host anything new.
 */
export function copyEvidence(page: Likeness, earlier: Likeness, productive: boolean): string | undefined {
  if (page.digest === earlier.digest) return "the same bytes";
  const [a, b] = [page.sketch, earlier.sketch];
  if (!a || !b) return undefined;
  if (a.textHash !== undefined && a.textHash === b.textHash) return "the same text";
  const share = similarity(a, b);
  const evidence = `${Math.round(100 * share)}% the same text`;
  if (a.canonical === earlier.fingerprint || b.canonical === page.fingerprint) {
    if (share >= NEAR_IF_CANONICAL) return `${evidence}, and rel=canonical`;
    return !a.bins && !b.bins && page.title && page.title === earlier.title
      ? "the same title, and rel=canonical"
      : undefined;
  }
  if (share < NEAR) return undefined;
  const size = Math.min(a.size, b.size);
  const sameHost = page.origin === earlier.origin;
  // What the two share may be a theme that is not known yet.
  if (sameHost && productive && !(a.themeFree && b.themeFree)) return undefined;
  if (titlesAgree(page.title, earlier.title)) return evidence;
  if (sameHost && subjectOf(page) && subjectOf(earlier) && subjectOf(page) !== subjectOf(earlier)) return undefined;
  return size >= SIZE_DESPITE_TITLE && (!sameHost || share >= NEAR_DESPITE_TITLE) ? evidence : undefined;
}

/** The name that a page has both in its URL and in its title. Two such names are two subjects, however alike their texts. */
function subjectOf({ url, title = "" }: Likeness): string | undefined {
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, "");
  const name = letters(nameOf(url).replace(/\.\w+$/, ""));
  return name.length >= 4 && letters(title).includes(name) ? name : undefined;
}

/** Equal, or one is the other with a site's name or a word like "Print" set off before or after it. */
function titlesAgree(a = "", b = ""): boolean {
  const partsOf = (title: string): string[] =>
    title
      .toLowerCase()
      .split(/\s[|–—·•-]\s|:\s|\s?[()[\]]\s?/)
      .filter(Boolean);
  const [shorter, longer] = [partsOf(a), partsOf(b)].sort((x, y) => x.length - y.length);
  return a === b || (shorter!.length > 0 && shorter!.every((part) => longer!.includes(part)));
}
