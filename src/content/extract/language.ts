const SAMPLE_LENGTH = 2000;

/** Scripts that one language dominates. Kana comes before Han, and Ukrainian and Persian letters before their scripts. */
const SCRIPTS: [language: string, letters: RegExp, leastShare: number][] = [
  ["ja", /[\p{sc=Hiragana}\p{sc=Katakana}]/gu, 0.04],
  ["ko", /\p{sc=Hangul}/gu, 0.2],
  ["zh", /\p{sc=Han}/gu, 0.1],
  ["uk", /[іїєґ]/gu, 0.02],
  ["ru", /\p{sc=Cyrillic}/gu, 0.4],
  ["fa", /[پچژگی]/gu, 0.04],
  ["ar", /\p{sc=Arabic}/gu, 0.4],
  ["he", /\p{sc=Hebrew}/gu, 0.4],
  ["el", /\p{sc=Greek}/gu, 0.4],
  ["hi", /\p{sc=Devanagari}/gu, 0.4],
  ["th", /\p{sc=Thai}/gu, 0.4],
];

const COMMON_WORDS = Object.entries({
  en: "the and of to is that with for this are was it",
  de: "der die und das ist nicht mit von den ein eine für",
  fr: "le les des et est une dans pour que pas du sur",
  es: "el los las y que del una por para con es se",
  pt: "os não uma que do da em para com é são ao",
  it: "il di che non per della sono gli è una con più",
  nl: "het een van en niet dat zijn voor met op ook je",
  sv: "och att är det som för inte på med av till ett",
  pl: "się nie jest na że do oraz przez dla jak są z",
  tr: "ve bir bu için ile olarak daha çok gibi olan değil ama",
  id: "yang dan untuk dengan tidak ini dari itu pada adalah akan juga",
  vi: "và của là các có không được một trong cho những này",
});

const LETTER = /[\p{L}\p{M}]/u;

/** Tells of each word of a lower-case text by a hash, and returns how many letters they have. It makes no strings. */
function hashWords(text: string, onWord: (hash: number) => void): number {
  let [hash, length, letters] = [0, 0, 0];
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    if (code < 0x80 ? code >= 0x61 && code <= 0x7a : LETTER.test(text[at]!)) {
      hash = Math.imul(hash ^ code, 0x01000193);
      length++;
    } else if (length > 0) {
      onWord(hash >> 2);
      letters += length;
      hash = length = 0;
    }
  }
  return letters;
}

/** For the hash of each common word, the places in `COMMON_WORDS` of its languages. */
const LANGUAGES_OF = new Map<number, number[]>();
for (const [at, [, words]] of COMMON_WORDS.entries()) {
  hashWords(words, (word) => LANGUAGES_OF.set(word, [...(LANGUAGES_OF.get(word) ?? []), at]));
}

/** A declared language as a BCP 47 tag in its usual case, or undefined if it is not one. */
export function languageTag(declared: string | undefined): string | undefined {
  const tag = declared?.split(",", 1)[0]?.trim().replaceAll("_", "-").toLowerCase();
  if (!tag || !/^[a-z]{2,3}(?:-[a-z\d]{1,8}){0,4}$/.test(tag) || tag === "und") return undefined;
  return tag.replace(/-(?:[a-z]{2}\b|[a-z](?=[a-z]{3}\b))/g, (start) => start.toUpperCase());
}

/** A guess from a text's script and commonest words, or undefined where they tell too little. */
export function guessLanguage(text: string): string | undefined {
  const sample = text.slice(0, SAMPLE_LENGTH).toLowerCase();
  const hits = COMMON_WORDS.map(([language]) => ({ language, hits: 0 }));
  let words = 0;
  const letters = hashWords(sample, (word) => {
    words++;
    const languages = LANGUAGES_OF.get(word);
    if (languages) for (const at of languages) hits[at]!.hits++;
  });
  if (/[\u0370-\ud7ff]/.test(sample)) {
    const script = SCRIPTS.find(([, pattern, share]) => (sample.match(pattern)?.length ?? 0) > share * letters);
    if (script) return script[0];
  }
  const [best, second] = hits.sort((a, b) => b.hits - a.hits);
  return best && second && best.hits > second.hits && best.hits >= Math.max(3, words / 20) ? best.language : undefined;
}
