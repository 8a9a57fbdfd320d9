// How a text becomes tokens, alike for pages and queries.

import { fingerprintOf } from "../../model/hash.js";
import { loadStemmer, type Stem, stemmedLanguage } from "./stems.js";

/** Thai, Lao, Burmese and Khmer, whose words a dictionary tells apart. These three are for a character class. */
const SEGMENTED = "\\u0e01-\\u0e3a\\u0e40-\\u0e4e\\u0e81-\\u0ece\\u1000-\\u103f\\u1780-\\u17d3";
/** Chinese and Japanese, and Hangul, whose words carry their particles. */
const PAIRED =
  "\\u3005-\\u3007\\u3041-\\u3096\\u309d-\\u309f\\u30a1-\\u30fa\\u30fc-\\u30ff" +
  "\\u3400-\\u4dbf\\u4e00-\\u9fff\\uac00-\\ud7a3\\uf900-\\ufaff\\u{20000}-\\u{323af}";
/** Scripts that put no spaces between words. */
export const UNSPACED = SEGMENTED + PAIRED;

const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, "u");
const PAIRED_CHARACTER = new RegExp(`[${PAIRED}]`, "u");
const PAIRED_RUN = new RegExp(`[${PAIRED}]+`, "gu");
/** The segmenter's time grows with the square of a text's length. */
const SEGMENTED_RUN = new RegExp(`[${SEGMENTED}]{1,2000}`, "g");
const NOT_ASCII = /[\u0080-\uffff]/;
/** Accents, the optional vowel marks of Hebrew and Arabic, and the soft hyphen. */
const MARKS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u0652]|[\ufe00-\ufe0f]|\u00ad/g;
/** Letters that Unicode does not take apart, and two vowels that it does, which the dictionaries have whole. */
const SPELLINGS: Record<string, string> = {
  ...{ ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", "♯": "#" },
  ...{ "\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3" },
};
const SPELLED = new RegExp(Object.keys(SPELLINGS).join("|"), "g");

/** A letter that next to no text has. It sets the tokens that are made up here apart from words. */
const MADE_UP = "\u01c2";

export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

export function hasUnspaced(text: string): boolean {
  return UNSPACED_CHARACTER.test(text);
}

export function hasPaired(text: string): boolean {
  return PAIRED_CHARACTER.test(text);
}

/** Without case, accents, ligatures and differences of width. */
export function fold(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  // A trade mark would otherwise become the last two letters of the name before it.
  const plain = text.replaceAll("™", " ").normalize("NFKD").replace(MARKS, "").normalize("NFC").toLowerCase();
  return plain.replace(SPELLED, (letter) => SPELLINGS[letter]!);
}

let segmenter: Intl.Segmenter | undefined;

export function segmentsOf(text: string): string[] {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

/** One token for a name whose punctuation counts. A stemmer leaves it alone, since it ends in a digit. */
export function literalToken(name: string): string {
  return `${MADE_UP}${fingerprintOf(fold(name)).toString(36)}0`;
}

/** The sign of C++ or C#, which are other words than C. The pattern starts at the sign, which is quick to find. */
const SIGN_OF_LETTER = /(?:\+(?<=\b[a-z]\+)\+|#(?<=\b[a-z]#))(?![a-z#+])/g;

function withSignedLetters(lowerCase: string): string {
  return lowerCase.replace(SIGN_OF_LETTER, (sign) => `${literalToken(sign)} `);
}

const DOTTED_NAME = /\.(?:(?<![\w.)\]]\.)[A-Za-z][A-Za-z\d]*|[A-Z]{2,}\b)/g;
const INCREMENTED_NAME = /\b[A-Za-z]{2,}\+\+(?![A-Za-z+])/g;

/** The names in a text that are a word and a sign: .NET, also that of ASP.NET, and Notepad++. */
export function signedNames(text: string): string[] {
  return [...(text.match(DOTTED_NAME) ?? []), ...((text.includes("++") && text.match(INCREMENTED_NAME)) || [])];
}

/** Whether this may be the name of a file. */
export function hasEnding(name: string): boolean {
  return /.\.(?=\d?[a-z])[a-z\d]{1,8}$/i.test(name);
}

/**
 * A text's words, for any tokenizer that splits at spaces. In Chinese, Japanese and Korean each character starts a
 * token of two, so every word is a phrase of such tokens, with no dictionary.
 */
export function spaced(text: string): string {
  const folded = withSignedLetters(fold(text));
  if (!hasUnspaced(folded)) return folded;
  return folded
    .replace(SEGMENTED_RUN, (run) => ` ${segmentsOf(run).join(" ")} `)
    .replace(PAIRED_RUN, (run) => {
      const characters = [...run];
      return ` ${characters.map((character, at) => character + (characters[at + 1] ?? "")).join(" ")} `;
    });
}

/** The words of a text as a stemmer needs them. */
export function accentedWords(text: string): string[] {
  const plain = text.replaceAll("™", " ").replaceAll("\u00ad", "").normalize("NFKC").replaceAll("İ", "i");
  return tokensOf(withSignedLetters(plain.toLowerCase()));
}

const STEMS_KEPT = 50_000;
const stemmers = new Map<string, { stem: Stem; known: Map<string, string> }>();

/** A token for each word's stem. It names the language, since the stem of one is an unrelated word of another. */
export function stemTokens(words: readonly string[], language: string): string[] {
  if (!stemmers.has(language)) stemmers.set(language, { stem: loadStemmer(language), known: new Map() });
  const { stem, known } = stemmers.get(language)!;
  if (known.size > STEMS_KEPT) known.clear();
  return words.map((word) => {
    let token = known.get(word);
    if (token !== undefined) return token;
    // The copy lets go of the page, of which the word is a slice.
    const copy = Buffer.from(word).toString();
    token = fold(stem(copy)) + language + MADE_UP;
    known.set(copy, token);
    return token;
  });
}

/**
 * What a field of the index holds: a text's words, its signed names, and the stems of a language other than English.
 * The words stay beside their stems, so that they are found without their accents, which a stemmer needs, and on a
 * page that declares the wrong language.
 */
export function searchable(text: string, languageTag: string | undefined): string {
  const language = stemmedLanguage(languageTag);
  const added = signedNames(text)
    .map(literalToken)
    .concat(language ? stemTokens(accentedWords(text), language) : []);
  return added.length > 0 ? `${spaced(text)} ${added.join(" ")}` : spaced(text);
}

/** Not a literal, whose Unicode classes would take a millisecond of every search's start. */
const TOKEN = "[\\p{L}\\p{N}][\\p{L}\\p{N}\\p{M}]*";
let tokenPattern: RegExp | undefined;

/** The runs of letters and digits in a text. */
export function tokensOf(text: string): string[] {
  if (isAscii(text)) return text.match(/[a-z\d]+/gi) ?? [];
  tokenPattern ??= new RegExp(TOKEN, "gu");
  return text.match(tokenPattern) ?? [];
}
