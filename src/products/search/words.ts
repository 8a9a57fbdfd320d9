/** Scripts that put no spaces between words, and Hangul, whose words carry their particles. For a character class. */
export const UNSPACED =
  "\\u0e01-\\u0e3a\\u0e40-\\u0e4e\\u0e81-\\u0ece\\u1780-\\u17d3\\u3005-\\u3007\\u3041-\\u3096\\u309d-\\u309f" +
  "\\u30a1-\\u30fa\\u30fc-\\u30ff\\u3400-\\u4dbf\\u4e00-\\u9fff\\uac00-\\ud7a3\\uf900-\\ufaff\\u{20000}-\\u{323af}";

const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, "u");
const UNSPACED_RUN = new RegExp(`[${UNSPACED}]+`, "gu");
const NOT_ASCII = /[\u0080-\uffff]/;
/** Accents, and the optional vowel marks of Hebrew and Arabic. */
const MARKS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u0652]|[\ufe00-\ufe0f]/g;
/** Letters that Unicode does not take apart. */
const SPELLINGS: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

export function hasUnspaced(text: string): boolean {
  return UNSPACED_CHARACTER.test(text);
}

/** Without case, accents, ligatures and differences of width. */
export function fold(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  // A trade mark would otherwise become the last two letters of the name before it.
  const plain = text.replaceAll("™", " ").normalize("NFKD").replace(MARKS, "").normalize("NFC").toLowerCase();
  return plain.replace(/[ßæœøłđıς]/g, (letter) => SPELLINGS[letter]!);
}

/**
 * Text that any tokenizer which splits at spaces can index. In an unspaced script each character starts a token
 * of two, so every word is a phrase of such tokens, with no dictionary.
 */
export function searchable(text: string): string {
  return fold(text).replace(UNSPACED_RUN, (run) => {
    const characters = [...run];
    return ` ${characters.map((character, at) => character + (characters[at + 1] ?? "")).join(" ")} `;
  });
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
