// What JavaScript is to hear of a page is written as records of 32-bit words, and read when the page ends or the tape
// is full. src/content/html/layout.ts says what the records hold.
import { Area, Size, Token } from "./generated";
import { apply, around, inside, peek, rawTextEnd } from "./markup";
import { end, nameEnd, selfClosing, Span, spanAt, spanCount, start, tag, textEnd, textStart } from "./tokenizer";

export let written = 0;

@inline export function clear(): void {
  written = 0;
}

/** The tape has room beyond this for all that one token can bring. */
@inline export function isFull(): bool {
  return written >= Size.TapeWords;
}

@inline export function wordAt(index: i32): i32 {
  return load<i32>(4 * index, Area.Tape);
}

/** Records are of four words, or begin with such a one. */
@inline export function write(kind: i32, first: i32 = 0, second: i32 = 0, third: i32 = 0): void {
  const at = 4 * written;
  store<i32>(at, kind, Area.Tape);
  store<i32>(at, first, Area.Tape + 4);
  store<i32>(at, second, Area.Tape + 8);
  store<i32>(at, third, Area.Tape + 12);
  written += 4;
}

/** The current token, in the order of `TokenField`, and then its attributes. */
export function writeToken(kind: Token): void {
  const spans = kind == Token.StartTag || kind == Token.EndTag ? spanCount : 0;
  write(kind, textStart, textEnd, start);
  write(end, tag, nameEnd, i32(selfClosing));
  write(around, inside, rawTextEnd, spans);
  memory.copy(Area.Tape + 4 * written, changetype<usize>(spanAt(0)), spans * offsetof<Span>());
  written += (spans * offsetof<Span>()) / 4;
}

/** Fills the tape with the next tokens, and returns its length. */
export function listTokens(): i32 {
  clear();
  let kind: Token;
  do {
    kind = peek();
    apply(kind);
    writeToken(kind);
  } while (kind != Token.End && !isFull());
  return written;
}
