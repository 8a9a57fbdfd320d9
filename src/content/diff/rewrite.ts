/** The new text of a page that has lost much of its old one. */
export interface Rewrite {
  words: string[];
  /** The places of those that the page had before, as it may keep its name or number through any change. */
  kept: Set<number>;
  /** It is no longer than a notice, and has hardly anything of the old text. */
  isShort: boolean;
  keepsLittle: boolean;
}

/** Scripts that are written without spaces count by the character. */
const WORD = /[\u0e00-\u0eff\u3000-\u9fff]|[^\s\u0e00-\u0eff\u3000-\u9fff]+/g;
const MAX_WORDS = 2000;
/** An edit leaves at least this share of a page's pairs of words. A site's theme alone seldom does. */
const KEPT_BY_AN_EDIT = 0.8;
const KEPT_BY_A_NOTICE = 0.25;
const MAX_WORDS_OF_A_NOTICE = 80;
/** One response may vary in this share of its words: the time, a request's id, the path that was asked for. */
const MAX_VARYING = 1 / 3;

function wordsOf(lines: readonly string[]): string[] {
  const start = lines.join(" ").slice(0, 20 * MAX_WORDS);
  return (start.match(WORD) ?? []).slice(0, MAX_WORDS);
}

function pairsOf(words: readonly string[]): string[] {
  return words.map((word, at) => `${words[at - 1]} ${word}`);
}

/** Undefined if the change is a mere edit. `before` is undefined for a file that had no text. */
export function rewriteOf(
  path: string,
  before: readonly string[] | undefined,
  after: readonly string[],
): Rewrite | undefined {
  const [old, words] = [wordsOf(before ?? []), wordsOf(after)];
  const pairs = new Set(pairsOf(words));
  const keptPairs = pairsOf(old).filter((pair) => pairs.has(pair)).length;
  if (before && keptPairs >= KEPT_BY_AN_EDIT * old.length) return undefined;
  const known = new Set(old.filter((word) => !word.includes(path)));
  return {
    words,
    kept: new Set(words.flatMap((word, at) => (known.has(word) ? at : []))),
    isShort: words.length <= MAX_WORDS_OF_A_NOTICE,
    keepsLittle: keptPairs < KEPT_BY_A_NOTICE * old.length,
  };
}

/** Whether two pages now say the same, apart from a few words of which neither is a page's own. */
export function saySame(a: Rewrite, b: Rewrite): boolean {
  if (a.words.length !== b.words.length) return false;
  let varying = 0;
  for (const [at, word] of a.words.entries()) {
    if (word === b.words[at]) continue;
    if ((a.kept.has(at) && b.kept.has(at)) || ++varying > MAX_VARYING * a.words.length) return false;
  }
  return true;
}
