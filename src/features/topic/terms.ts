/** A topic: stemmed words with their weights. */
export type Terms = Record<string, number>;

const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
/** Compiled when it is first used: every command loads this module. */
const WORD = `([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`;
let wordPattern: RegExp | undefined;
const PLURAL = /(?<=..[^su])s$/;
const ENDING = /(?<=....)(?:ing|ed|al|ian|er)$/;
const LAST_VOWEL = /(?<=...)(?:ie|[ey])$/;
const TERMS_OF_AN_EXAMPLE = 12;

const COMMON = new Set(
  (
    "a about above after again all also although among an and another any are around as at be because been before " +
    "being between both but by called can could did do does during each either even every first for from had has have he " +
    "her here his how however i if in include including into is it its known like made many may more most much must " +
    "new no not now of often on one only or other our out over same several she should since so some such than that " +
    "the their them then there these they this those through to two under until up use used using usually very was " +
    "we well were what when where whether which while who will with within without would you your"
  ).split(" "),
);

/** Takes the commonest English endings off, which is enough to match "birds" and "composers" to their topics. */
function stem(word: string): string {
  return word.replace(PLURAL, "").replace(ENDING, "").replace(LAST_VOWEL, "");
}

/** The stems of a text's words, without the commonest. Scripts without spaces give each pair of signs. */
export function stemsOf(text: string): string[] {
  const stems: string[] = [];
  const folded = text
    .toLowerCase()
    .normalize("NFD")
    .replace(/(?<=[a-z])\p{M}+/gu, "")
    .normalize();
  wordPattern ??= new RegExp(WORD, "gu");
  for (const [word, unspaced] of folded.matchAll(wordPattern)) {
    if (unspaced) for (let at = 0; at === 0 || at < word.length - 1; at++) stems.push(word.slice(at, at + 2));
    else if (!COMMON.has(word)) stems.push(stem(word));
  }
  return stems;
}

export function termsOfTopic(words: string): Terms {
  return Object.fromEntries(stemsOf(words).map((each) => [each, 1]));
}

/** The words that an example page is about. With no corpus to say which words are rare, length stands in for that. */
export function termsOfExample(title: string, text: string): Terms {
  const counts = new Map<string, number>();
  for (const each of stemsOf(text)) counts.set(each, (counts.get(each) ?? 0) + 1);
  const inTitle = new Set(stemsOf(title));
  const weighed = [...counts]
    .filter(([term]) => !/\d/.test(term))
    .map(([term, count]): [string, number] => {
      const rarity = /^[a-z]/.test(term) ? Math.min(1, (term.length - 1) / 4) : 1;
      return [term, Math.sqrt(count) * rarity * (inTitle.has(term) ? 1.5 : 1)];
    });
  const best = weighed
    .filter(([, weight]) => weight > 0)
    .sort((a, b) => b[1] - a[1])
    .slice(0, TERMS_OF_AN_EXAMPLE);
  return Object.fromEntries(best.map(([term, weight]) => [term, weight / best[0]![1]]));
}

export function mergeTerms(...all: Terms[]): Terms {
  const merged = new Map<string, number>();
  for (const [term, weight] of all.flatMap(Object.entries<number>)) merged.set(term, (merged.get(term) ?? 0) + weight);
  return Object.fromEntries(merged);
}
