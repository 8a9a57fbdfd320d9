import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { corpusFolder } from "../../../test/support/corpora.js";
import { withoutControls } from "../extract/characters.js";
import { Attribute } from "./attributes.js";
import { tagId } from "./elements.js";
import { Token } from "./layout.js";
import { MarkupCursor } from "./markup-cursor.js";
import { attributeValue, decodedText, literalText } from "./strings.js";
import { parseHtml } from "./tree.js";

describe("offsets", () => {
  test("count bytes, and leave out quotes", () => {
    const bytes = Buffer.from("é <IMG dir=x Src = 'ü.png' src=no alt/>!");
    const cursor = new MarkupCursor(bytes, false);
    const { token } = cursor;
    expect(cursor.next()).toBe(Token.StartTag);
    expect(token).toMatchObject({ tag: tagId("img"), textStart: 0, textEnd: 3, start: 3, selfClosing: true });
    expect(token.end).toBe(bytes.length - 1);
    expect(token.attributes.slice(0, token.attributeCount)).toEqual([Attribute.Src, Attribute.Alt]);
    expect(bytes.toString("utf8", token.valueStarts[Attribute.Src], token.valueEnds[Attribute.Src])).toBe("ü.png");
    expect(token.value(Attribute.Alt)).toBe("");
  });

  test("of an earlier tag's attributes do not carry over", () => {
    const cursor = new MarkupCursor(Buffer.from("<a href><a>"), false);
    cursor.next();
    expect(cursor.token.has(Attribute.Href)).toBe(true);
    cursor.next();
    expect(cursor.token.has(Attribute.Href)).toBe(false);
  });
});

test("two cursors may be read in turns, each over several tapes", () => {
  const count = 20_000;
  const cursors = ["a", "b"].map((name) => new MarkupCursor(Buffer.from(`<i id=${name}>`.repeat(count)), false));
  let ids = "";
  while (cursors.every((cursor) => cursor.next() === Token.StartTag))
    ids += cursors.map((cursor) => cursor.attribute("id")).join("");
  expect(ids).toBe("ab".repeat(count));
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

/** The element that puts the tokenizer into each of the corpus's other states. */
const ELEMENT_OF_STATE: Record<string, string> = {
  "RCDATA state": "title",
  "RAWTEXT state": "style",
  "Script data state": "script",
  "PLAINTEXT state": "plaintext",
  "CDATA section state": "svg",
};

/** The same case, with a real start tag in the place of a state and of the last start tag. */
function inState(testCase: CorpusCase, state: string): CorpusCase {
  const name = ELEMENT_OF_STATE[state];
  if (name === undefined) return testCase;
  const last = new RegExp(`(?<=</|"EndTag",")${testCase.lastStartTag}`, "gi");
  const renames = testCase.lastStartTag !== undefined && testCase.lastStartTag !== name;
  const { input, output } = renames ? JSON.parse(JSON.stringify(testCase).replace(last, name)) : testCase;
  return {
    ...testCase,
    input: `<${name}>${name === "svg" ? "<![CDATA[" : ""}${input}`,
    output: [["StartTag", name, {}], ...output],
  };
}

function actual({ input }: CorpusCase): unknown[][] {
  const transcript = new Transcript();
  // The corpus starts after any byte order mark has been removed.
  const bytes = Buffer.from(`\ufeff${input}`);
  const name = (start: number, end: number): string =>
    literalText(bytes, start, end).replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const cursor = new MarkupCursor(bytes, false);
  const { token } = cursor;
  for (;;) {
    const kind = cursor.next();
    transcript.text(decodedText(bytes, token.textStart, token.textEnd));
    if (kind === Token.End) return transcript.tokens;
    if (kind === Token.Cdata) transcript.text(literalText(bytes, token.start, token.end));
    else if (kind === Token.EndTag) transcript.tokens.push(["EndTag", name(token.start + 2, token.nameEnd)]);
    else if (kind === Token.StartTag) {
      const attributes: Record<string, string> = {};
      for (const { nameStart, nameEnd, valueStart, valueEnd } of cursor.attributes)
        attributes[name(nameStart, nameEnd)] ??= attributeValue(bytes, valueStart, valueEnd);
      transcript.tokens.push(["StartTag", name(token.start + 1, token.nameEnd), attributes, token.selfClosing]);
      const decode = token.tag === tagId("title") ? decodedText : literalText;
      if (cursor.rawTextEnd !== undefined) transcript.text(decode(bytes, token.end, cursor.rawTextEnd));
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
        const stated = inState(testCase, state);
        expect.soft(actual(stated), `${testCase.description} (${state})`).toEqual(expected(stated));
      }
    }
  });

  test.each(files)("%s gives a tree the same text and values, which the module decodes itself", (file) => {
    const cases: CorpusCase[] = JSON.parse(readFileSync(join(folder!, file), "utf8")).tests.map(unescaped);
    for (const { input, output, initialStates = ["Data state"], description } of cases) {
      if (!input.isWellFormed() || !initialStates.includes("Data state")) continue;
      const [pre, first] = parseHtml(`<pre>${input}`).elements;
      const texts = output.filter(([kind]) => kind === "Character").map(([, text]) => text);
      if (!first) expect.soft(pre!.children.join(""), description).toBe(withoutControls(texts.join("")));
      else if (output[0]![0] === "StartTag" && input.includes("&")) {
        // Only the values of attributes with an id are decoded there.
        const [[name, value] = []] = Object.entries(output[0]![2]!);
        const renamed = parseHtml(input.replace(` ${name}=`, " alt=")).elements[0]!;
        if (input.includes(` ${name}=`)) expect.soft(renamed.attribute(Attribute.Alt), description).toBe(value);
      }
    }
  });
});
