import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { corpusFolder } from "../../../test/support/corpora.js";
import { Attribute } from "./attributes.js";
import { lowerCase } from "./bytes.js";
import { tagId } from "./elements.js";
import { rawTextEnd, scriptEnd } from "./opaque-spans.js";
import { attributeValue, decodedText, literalText } from "./strings.js";
import { Token, Tokenizer } from "./tokenizer.js";

describe("offsets", () => {
  test("count bytes, and leave out quotes", () => {
    const bytes = Buffer.from("é <IMG lang=x Src = 'ü.png' src=no alt/>!");
    const token = new Tokenizer(bytes);
    expect(token.next(false)).toBe(Token.StartTag);
    expect(token).toMatchObject({ tag: tagId("img"), textStart: 0, textEnd: 3, start: 3, selfClosing: true });
    expect(token.end).toBe(bytes.length - 1);
    expect(token.attributes.slice(0, token.attributeCount)).toEqual([Attribute.Src, Attribute.Alt]);
    expect(bytes.toString("utf8", token.valueStarts[Attribute.Src], token.valueEnds[Attribute.Src])).toBe("ü.png");
    expect(token.value(Attribute.Alt)).toBe("");
  });

  test("of an earlier tag's attributes do not carry over", () => {
    const token = new Tokenizer(Buffer.from("<a href><a>"));
    token.next(false);
    expect(token.has(Attribute.Href)).toBe(true);
    token.next(false);
    expect(token.has(Attribute.Href)).toBe(false);
  });
});

interface CorpusCase {
  description: string;
  input: string;
  output: [kind: string, data: string, attributes?: Record<string, string>, selfClosing?: boolean][];
  initialStates?: string[];
  lastStartTag?: string;
  doubleEscaped?: boolean;
}

/** Tokens in the corpus's notation, with adjacent text joined and without comments and doctypes. */
class Transcript {
  readonly tokens: unknown[][] = [];

  text(text: string): void {
    // NUL reaches the sink as it is; the corpus keeps it in some states and replaces it in others.
    const cleaned = text.replaceAll("\0", "\ufffd");
    const last = this.tokens.at(-1);
    if (last?.[0] === "Character") last[1] += cleaned;
    else if (cleaned !== "") this.tokens.push(["Character", cleaned]);
  }
}

function expected({ output }: CorpusCase): unknown[][] {
  const transcript = new Transcript();
  for (const [kind, data, attributes, selfClosing] of output) {
    if (kind === "Character") transcript.text(data);
    else if (kind === "StartTag") transcript.tokens.push([kind, data, attributes, selfClosing ?? false]);
    else if (kind === "EndTag") transcript.tokens.push([kind, data]);
  }
  return transcript.tokens;
}

function rawPrefixEnd(bytes: Buffer, state: string, lastStartTag: string | undefined): number {
  if (state === "PLAINTEXT state" || lastStartTag === undefined) return bytes.length;
  const isScript = state === "Script data state" && lastStartTag === "script";
  return isScript ? scriptEnd(bytes, 0) : rawTextEnd(bytes, 0, lastStartTag);
}

function actual({ input, lastStartTag }: CorpusCase, state: string): unknown[][] {
  const transcript = new Transcript();
  let allowCdata = state === "CDATA section state";
  // The corpus starts after any byte order mark has been removed.
  let bytes = Buffer.from(`\ufeff${allowCdata ? "<![CDATA[" : ""}${input}`);
  if (state !== "Data state" && !allowCdata) {
    const raw = Buffer.from(input);
    const end = rawPrefixEnd(raw, state, lastStartTag);
    transcript.text((state === "RCDATA state" ? decodedText : literalText)(raw, 0, end));
    bytes = raw.subarray(end);
  }

  const name = (start: number, end: number): string =>
    literalText(Buffer.from(bytes.subarray(start, end).map(lowerCase)), 0, end - start);
  let attributes: Record<string, string> = {};
  const token = new Tokenizer(bytes, (nameStart, nameEnd, valueStart, valueEnd) => {
    attributes[name(nameStart, nameEnd)] ??= attributeValue(bytes, valueStart, valueEnd);
  });
  for (;;) {
    attributes = {};
    const kind = token.next(allowCdata);
    allowCdata = false;
    transcript.text(decodedText(bytes, token.textStart, token.textEnd));
    if (kind === Token.End) return transcript.tokens;
    if (kind === Token.Cdata) transcript.text(literalText(bytes, token.start, token.end));
    else if (kind === Token.EndTag) transcript.tokens.push(["EndTag", name(token.start + 2, token.nameEnd)]);
    else if (kind === Token.StartTag) {
      transcript.tokens.push(["StartTag", name(token.start + 1, token.nameEnd), attributes, token.selfClosing]);
    }
  }
}

function unescaped(testCase: CorpusCase): CorpusCase {
  return testCase.doubleEscaped ? JSON.parse(JSON.stringify(testCase).replaceAll("\\\\u", "\\u")) : testCase;
}

const folder = corpusFolder("html5lib-tokenizer");

describe.runIf(folder)("the html5lib tokenizer corpus", () => {
  const files = folder ? readdirSync(folder).filter((file) => /^(?!xmlViolation).*\.test$/.test(file)) : [];

  test.each(files)("%s gives the same tags, attributes and text", (file) => {
    const cases: CorpusCase[] = JSON.parse(readFileSync(join(folder!, file), "utf8")).tests.map(unescaped);
    // UTF-8 cannot hold a lone surrogate.
    for (const testCase of cases.filter(({ input }) => input.isWellFormed())) {
      for (const state of testCase.initialStates ?? ["Data state"]) {
        expect.soft(actual(testCase, state), `${testCase.description} (${state})`).toEqual(expected(testCase));
      }
    }
  });
});
