import { createRequire } from "node:module";
import type { MarkdownIt, Token } from "markdown-it";
import type { Content, Metadata } from "../../model/document.js";
import { LIMITS } from "../../model/limits.js";
import { type Block, contentOf, oneLine } from "./content.js";
import { isoDate } from "./dates.js";
import { ReferenceList } from "./references.js";
import type { Want } from "./registry.js";

/** Each open bracket costs the parser this many steps. It still allows lists nine levels deep. */
const MAX_NESTING = 20;
const HTML_TAG = /<[^<>]*>/g;
const STRIKING_TAG = /^<\/?(?:s|del|strike)[\s>]/i;
const HTML_TARGET = /\s(?:href|src)=["']([^"'<>\s]+)/gi;
// A code span, to be left alone, or what leads up to a link's target and then the target.
const TARGET_IN_SOURCE =
  /`[^`]*`|(\]\( ?<|^ {0,3}\[[^[\]]+\]: *<)([^<>]+)|(\]\( ?|^ {0,3}\[[^[\]]+\]: *|\s(?:href|src)=["'])((?:[^\s()<>"']|\([^\s()]{0,200}\)){1,2000})/g;

/** A token takes as much room as an element, and two of them stand for one. Short rows of a table are filled up with them. */
const MAX_TOKENS = 2 * LIMITS.reading.elements;

let loadedParser: MarkdownIt | undefined;
let tokensLeft = 0;

class TooManyTokens extends Error {}

/** The parser has no limit of its own, but makes its tokens through the `push` of a class that it lets be replaced. */
// biome-ignore lint/suspicious/noExplicitAny: TypeScript extends a class that is a parameter only in this form
function counting<State extends new (...given: any[]) => { push(...given: any[]): Token }>(Base: State): State {
  return class extends Base {
    override push(...given: unknown[]): Token {
      if (--tokensLeft < 0) throw new TooManyTokens();
      return super.push(...given);
    }
  };
}

function parser(): MarkdownIt {
  // `require`, because the package should load on first use and reading text is synchronous.
  if (loadedParser) return loadedParser;
  loadedParser = createRequire(import.meta.url)("markdown-it")({
    html: true,
    maxNesting: MAX_NESTING,
  }) as MarkdownIt;
  const { block, inline } = loadedParser;
  [block.State, inline.State] = [counting(block.State), counting(inline.State)];
  return loadedParser;
}

function tokensOf(markdown: string): Token[] | undefined {
  tokensLeft = MAX_TOKENS;
  try {
    return parser().parse(markdown, {});
  } catch (error) {
    if (error instanceof TooManyTokens) return undefined;
    throw error;
  }
}

/**
 * Reads CommonMark with tables and front matter. Its `markdown` is its own source, with the links made absolute.
 * Undefined if it has too much structure to be held in memory.
 */
export function readMarkdown(text: string, url: string, want: Want): Content | undefined {
  const { body, ...front } = splitFrontMatter(text);
  const tokens = tokensOf(body);
  if (!tokens) return undefined;
  const walk = new TokenWalk(url);
  const blocks = walk.blocks(tokens);
  const title = front.title || (blocks.find(({ level }) => level === 1) ?? blocks.find(({ level }) => level))?.text;
  const references = walk.references.toArray();
  if (want === "links") return contentOf({ title, references });
  return contentOf({
    ...front,
    title,
    references,
    blocks,
    markdown: withAbsoluteLinks(body, tokens, walk.targets, url),
  });
}

/** Turns tokens into text, and notes the links on the way. */
class TokenWalk {
  readonly references: ReferenceList;
  /** Link targets as the parser reports them, before they are resolved. */
  readonly targets = new Set<string>();

  constructor(url: string) {
    this.references = new ReferenceList(url);
  }

  blocks(tokens: Token[]): Block[] {
    const blocks: Block[] = [];
    let cells: string[] | undefined;
    for (const [index, token] of tokens.entries()) {
      if (token.type === "tr_open") {
        cells = [];
      } else if (token.type === "tr_close") {
        blocks.push({ text: oneLine(cells?.join(" ")) });
        cells = undefined;
      } else if (token.type === "inline") {
        const text = oneLine(this.#inline(token.children ?? []));
        const opener = tokens[index - 1];
        if (cells) cells.push(text);
        else blocks.push({ text, level: opener?.type === "heading_open" ? Number(opener.tag[1]) : undefined });
      } else if (token.type === "html_block") {
        blocks.push({ text: oneLine(this.#html(token.content)) });
      } else if (isCode(token)) {
        for (const line of token.content.split("\n")) blocks.push({ text: oneLine(line) });
      }
    }
    return blocks;
  }

  #inline(tokens: Token[]): string {
    const pieces: string[] = [];
    let link: { target: unknown; start: number } | undefined;
    for (const token of tokens) {
      if (token.type === "link_open") {
        link = { target: token.attrGet("href"), start: pieces.length };
      } else if (token.type === "link_close" && link) {
        this.#link(link.target, pieces.slice(link.start).join(""));
        link = undefined;
      } else if (token.type === "image") {
        pieces.push(this.#inline(token.children ?? []));
        this.#link(token.attrGet("src"), pieces.at(-1));
      } else if (token.tag === "s" || (token.type === "html_inline" && STRIKING_TAG.test(token.content))) {
        pieces.push("~~");
      } else if (token.type === "html_inline") {
        pieces.push(this.#html(token.content));
      } else {
        if (token.type === "text" && !link) this.references.addWritten(token.content);
        pieces.push(token.type.endsWith("break") ? " " : token.content);
      }
    }
    return pieces.join("");
  }

  #html(html: string): string {
    if (/^\s*<(!--|script|style)/i.test(html)) return "";
    const { unescapeAll } = parser().utils;
    for (const [, target] of html.matchAll(HTML_TARGET)) this.#link(normalisedTarget(target!));
    return unescapeAll(html.replace(HTML_TAG, " "));
  }

  #link(target: unknown, text?: string): void {
    this.targets.add(String(target));
    this.references.add(String(target), text);
  }
}

function isCode(token: Token): boolean {
  return token.type === "fence" || token.type === "code_block";
}

function normalisedTarget(written: string): string {
  return parser().normalizeLink(parser().utils.unescapeAll(written));
}

/** The parser gives no columns, so targets are found again by pattern, and changed only if it saw them too. */
function withAbsoluteLinks(body: string, tokens: Token[], targets: Set<string>, base: string): string {
  const lines = body.split("\n");
  const inCode = new Uint8Array(lines.length);
  for (const token of tokens) if (isCode(token) && token.map) inCode.fill(1, ...token.map);

  // Under a long base URL, resolving every link could swell the text a thousandfold.
  let added = 0;
  const resolve = (whole: string, angled?: string, inAngles?: string, lead?: string, bare?: string): string => {
    const target = normalisedTarget(inAngles ?? bare ?? "");
    if (target === "" || !targets.has(target) || URL.canParse(target) || added > LIMITS.parsedBytes) return whole;
    added += base.length;
    const absolute = URL.parse(target, base)?.href;
    return absolute ? `${angled ?? lead}${absolute}` : whole;
  };
  return lines
    .map((line, index) => (inCode[index] ? line : line.replace(TARGET_IN_SOURCE, resolve)))
    .join("\n")
    .replace(/[^\P{Cc}\n\t]/gu, "")
    .replace(/^\n+/, "")
    .trimEnd();
}

interface FrontMatter {
  title: string;
  language: string;
  metadata: Metadata;
  /** What follows the front matter. */
  body: string;
}

const MAX_FRONT_MATTER_LENGTH = 16_384;
const FENCED = /^(?:---[ \t]*\n([\s\S]*?)\n(?:---|\.\.\.)|\+\+\+[ \t]*\n([\s\S]*?)\n\+\+\+)[ \t]*(?:\n|$)/;

/** Splits off YAML front matter, or the flat `key = value` lines of TOML front matter. */
function splitFrontMatter(text: string): FrontMatter {
  const [whole = "", yaml, toml] = FENCED.exec(text.slice(0, MAX_FRONT_MATTER_LENGTH)) ?? [];
  // TOML's strings, dates and arrays are valid YAML too.
  const fields = whole ? parseMapping(yaml ?? topLevelPairs(toml!)) : undefined;
  if (!fields) return { title: "", language: "", metadata: {}, body: text };
  return {
    title: oneLine(fields.title),
    language: oneLine(fields.lang ?? fields.language),
    metadata: {
      description: oneLine(fields.description ?? fields.summary),
      author: listOf(fields.author ?? fields.authors).join(", "),
      published: isoDate(fields.date ?? fields.published),
      modified: isoDate(fields.lastmod ?? fields.updated ?? fields.modified),
      keywords: listOf(fields.keywords ?? fields.tags),
    },
    body: text.slice(whole.length),
  };
}

function topLevelPairs(toml: string): string {
  const aboveTables = toml.split(/^\[/m)[0]!;
  return Array.from(aboveTables.matchAll(/^([\w-]+) *=(.*)/gm), ([, key, value]) => `${key}: ${value}`).join("\n");
}

/** Undefined if it is no mapping: a document may also begin with a thematic break. */
function parseMapping(source: string): Record<string, unknown> | undefined {
  // `require`, because the package should load on first use and this function is synchronous.
  const { parse }: typeof import("yaml") = createRequire(import.meta.url)("yaml");
  try {
    const value = parse(source, { schema: "failsafe", logLevel: "error", uniqueKeys: false });
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function listOf(value: unknown): string[] {
  return [value].flat().map(oneLine).filter(Boolean);
}
