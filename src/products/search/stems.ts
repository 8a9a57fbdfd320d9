// Stems of the languages other than English, which each database stems itself.

import { createRequire } from "node:module";

/** The stemmer of each language, by its name in the package. */
const STEMMERS: Record<string, string> = {
  ar: "arabic",
  bg: "bulgarian",
  da: "danish",
  de: "german",
  el: "greek",
  es: "spanish",
  fi: "finnish",
  fr: "french",
  ga: "irish",
  hi: "indian",
  hu: "hungarian",
  hy: "armenian",
  id: "indonesian",
  it: "italian",
  lt: "lithuanian",
  nb: "norwegian",
  ne: "nepali",
  nl: "dutch",
  nn: "norwegian",
  no: "norwegian",
  pt: "portuguese",
  ro: "romanian",
  ru: "russian",
  sr: "serbian",
  sv: "swedish",
  ta: "tamil",
  tr: "turkish",
  uk: "ukrainian",
};

export const STEMMED_LANGUAGES = Object.keys(STEMMERS);

/** Anything longer is no word. */
const MAX_WORD_LENGTH = 64;

export type Stem = (word: string) => string;

/** The language of a BCP 47 tag, if it has a stemmer here. */
export function stemmedLanguage(tag: string | undefined): string | undefined {
  const language = tag?.split("-", 1)[0]?.toLowerCase();
  return language !== undefined && Object.hasOwn(STEMMERS, language) ? language : undefined;
}

/** It takes words in lower case, with their accents. */
export function loadStemmer(language: string): Stem {
  // `require`, because only the languages of a crawl should load, and this function is synchronous.
  const { stemmer } = createRequire(import.meta.url)(`@orama/stemmers/${STEMMERS[language]}`);
  return (word) => (word.length <= MAX_WORD_LENGTH && stemmer(word)) || word;
}
