/** What a word is made of, as bit flags. */
export const Made = { OfLetters: 1, OfDigits: 2 } as const;

const [SEPARATOR, LETTER, DIGIT, POINT, AMPERSAND, WIDE] = [0, 1, 2, 3, 4, 5];
const { OfLetters, OfDigits } = Made;
const COLON = 0x3a;
const SEED = 0x811c9dc5 | 0;
const PRIME = 0x01000193;
const LONGEST_REFERENCE = 10;

const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (byte >= 0x80) return byte === 0xc2 || (byte >= 0xe0 && byte < 0xf0) ? WIDE : LETTER;
  if (/[a-z]/i.test(character)) return LETTER;
  if (/\d/.test(character)) return DIGIT;
  return character === "&" ? AMPERSAND : character === "." || character === "," ? POINT : SEPARATOR;
});

const FOLDED = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte));

/** Cuts UTF-8 into words and hashes them, without making a string. A word may go on from one call to the next. */
export abstract class WordReader {
  private hash = SEED;
  private made = 0;

  protected abstract onWord(hash: number, made: number): void;

  protected read(bytes: Uint8Array, start: number, end: number): void {
    let { hash, made } = this;
    for (let at = start; at < end; at++) {
      const byte = bytes[at]!;
      const kind = KINDS[byte];
      if (kind === LETTER) {
        hash = Math.imul(hash ^ FOLDED[byte]!, PRIME);
        made |= OfLetters;
      } else if (kind === SEPARATOR || (kind === POINT && made & OfLetters)) {
        if (made === 0) continue;
        this.onWord(hash, made);
        hash = SEED;
        made = 0;
      } else {
        this.hash = hash;
        this.made = made;
        at = this.readRare(bytes, at, end, kind!);
        ({ hash, made } = this);
      }
    }
    this.hash = hash;
    this.made = made;
  }

  protected endWord(): void {
    if (this.made !== 0) this.onWord(this.hash, this.made);
    this.hash = SEED;
    this.made = 0;
  }

  /** Returns the index of the last byte that it took. */
  private readRare(bytes: Uint8Array, at: number, end: number, kind: number): number {
    // A time with its seconds is mostly a clock, which would make each copy of a page differ.
    if (kind === DIGIT && bytes[at + 2] === COLON && bytes[at + 5] === COLON && at + 7 < end) return at + 7;
    if (kind === DIGIT) return this.take(bytes, at, at, OfDigits);
    if (kind === WIDE) return this.readWide(bytes, at, end);
    if (kind === POINT && this.made !== 0 && at + 1 < end && KINDS[bytes[at + 1]!] === DIGIT) {
      return this.take(bytes, at, at, OfDigits);
    }
    const last = kind === AMPERSAND ? referenceEnd(bytes, at, end) : at;
    // Some pages spell whole words in character references, so those count as letters; `&nbsp;` and `&lt;` do not.
    if (last - at > 5 || (last > at && bytes[at + 1] === 0x23 && last - at > 4))
      return this.take(bytes, at, last, OfLetters);
    this.endWord();
    return last;
  }

  /** Latin-1 and general punctuation separate words. Scripts that are written without spaces have a word in each sign. */
  private readWide(bytes: Uint8Array, at: number, end: number): number {
    const [lead, second] = [bytes[at]!, bytes[at + 1] ?? 0];
    const last = Math.min(at + (lead === 0xc2 ? 1 : 2), end - 1);
    const standsAlone = (lead >= 0xe3 && lead <= 0xe9) || (lead === 0xe0 && second >= 0xb8);
    if (!standsAlone && lead !== 0xc2 && lead !== 0xe2) return this.take(bytes, at, last, OfLetters);
    this.endWord();
    if (standsAlone) {
      this.take(bytes, at, last, OfLetters);
      this.endWord();
    }
    return last;
  }

  private take(bytes: Uint8Array, first: number, last: number, made: number): number {
    for (let at = first; at <= last; at++) this.hash = Math.imul(this.hash ^ bytes[at]!, PRIME);
    this.made |= made;
    return last;
  }
}

function referenceEnd(bytes: Uint8Array, start: number, end: number): number {
  for (let at = start + 1; at < Math.min(end, start + LONGEST_REFERENCE) && bytes[at]! > 0x20; at++) {
    if (bytes[at] === 0x3b) return at;
  }
  return start;
}

class WordSet extends WordReader {
  readonly hashes: number[] = [];

  constructor(text: string) {
    super();
    const bytes = Buffer.from(text);
    this.read(bytes, 0, bytes.length);
    this.endWord();
  }

  protected onWord(hash: number): void {
    this.hashes.push(hash);
  }
}

export function wordHashes(text: string): number[] {
  return new WordSet(text).hashes;
}
