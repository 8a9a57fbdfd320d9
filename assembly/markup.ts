// The tokenizer as the open elements steer it. The scanner, the tree builder and the list of tokens all read this.
import { setInput } from "./bytes";
import { Context, Token, Trait } from "./generated";
import { close, context, holdsForeign, open, popThrough, traitsOf } from "./open-elements";
import { readToken, rewind, selfClosing, skipRawText, tag } from "./tokenizer";

/** The context in which the token stands, and the text before it. */
export let around = 0;
/** The context inside a start tag's element. */
export let inside = 0;
/** For the start tag of a raw text element such as `script`, where the text that follows it ends. Else -1. */
export let rawTextEnd = -1;
let xml = false;

/** Starts on the bytes that have been put at `Area.Input`. */
export function begin(bytes: i32, isXml: bool): void {
  setInput(bytes);
  xml = isXml;
  rewind();
  popThrough(1);
}

/** Reads a token, which `apply` must then take. In between, the open elements are those of the text before it. */
export function peek(): Token {
  around = context;
  return readToken(xml || holdsForeign(context));
}

export function apply(kind: Token): void {
  rawTextEnd = -1;
  if (kind == Token.EndTag) close();
  else if (kind == Token.StartTag) {
    inside = open(xml);
    if (traitsOf(tag) & Trait.RawText && !(inside & Context.Foreign) && !(xml && selfClosing)) rawTextEnd = skipRawText();
  }
}
