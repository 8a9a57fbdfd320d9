import type { Content, Metadata, Reference } from "../../model/document.js";
import { errorMessage } from "../../model/errors.js";
import { LIMITS } from "../../model/limits.js";
import { ReadingBudget } from "../../model/reading-budget.js";
import { escapeLineStart, escapeText } from "../markdown/escape.js";

/** A paragraph, or a heading if it has a level. */
export interface Block {
  text: string;
  level?: number;
}

export interface ContentFields {
  title?: string;
  blocks?: Block[];
  headings?: string[];
  /** By default, the blocks. */
  markdown?: string;
  language?: string;
  /** Fields without a value are dropped. */
  metadata?: Metadata;
  references?: Reference[];
  note?: string;
}

export function contentOf(given: ContentFields): Content {
  const budget = new ReadingBudget();
  const blocks = (given.blocks ?? []).flatMap(({ text, level }) => {
    const kept = budget.fit(text);
    return kept === "" ? [] : { text: kept, level };
  });
  const note = given.note ?? budget.note;
  const fields = Object.entries(given.metadata ?? {}).filter(([, value]) => hasValue(value));
  const language = languageTag(given.language);
  return {
    title: oneLine(given.title).slice(0, LIMITS.titleLength).toWellFormed(),
    text: blocks.map((block) => block.text).join("\n"),
    markdown: given.markdown ?? blocks.map(blockAsMarkdown).join("\n\n"),
    headings: given.headings ?? blocks.filter((block) => block.level).map((block) => block.text),
    ...(language && { language }),
    metadata: Object.fromEntries(fields),
    references: given.references ?? [],
    ...(note && { note }),
  };
}

/** Text with single spaces and no control characters; "" for a value that is not a string. */
export function oneLine(value: unknown): string {
  return typeof value === "string" ? value.replace(/[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu, " ").trim() : "";
}

/** The error for a file that a parser gave up on. */
export function damaged(what: string, cause: unknown): Error {
  return new Error(`damaged ${what}: ${oneLine(errorMessage(cause)).slice(0, 120)}`, { cause });
}

/** For a document that could be read, and has no words. */
export function whyNoText(hasPictures: boolean): string {
  return hasPictures ? "it has no text, only pictures, as a scan has, and there is no OCR" : "it has no text";
}

function hasValue(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return value !== undefined && value !== null && value !== "" && !Number.isNaN(value);
}

function languageTag(text: string | undefined): string | undefined {
  try {
    const [tag] = Intl.getCanonicalLocales(oneLine(text).slice(0, 64).replaceAll("_", "-"));
    return tag && /^(?!und|zxx|xxx)[a-z]{2,3}(-|$)/.test(tag) ? tag : undefined;
  } catch {
    return undefined;
  }
}

function blockAsMarkdown({ text, level }: Block): string {
  const escaped = escapeLineStart(escapeText(text));
  return level ? `${"#".repeat(Math.min(level, 6))} ${escaped.replace(/ #(?=#*$)/, " \\#")}` : escaped;
}

const PLACEHOLDER =
  /^(?:untitled|unknown|no title|title|(?:word )?document ?\d*|(?:powerpoint )?presentation ?\d*|slide \d+|stdin|standard input|enscript output|\(anonymous\)|-)$|^microsoft \w+ - |^untitled[ -]/i;
const FILE_NAME = /\.(?:dvi|tex|docx?|rtf|odt|pptx?|xlsx?|indd|qxd|ai|cdr|e?ps|pdf|fig|svg|txt|tmp)$/i;

/** The title that a file declares, or "" if its program filled in a placeholder or a file name. */
export function declaredTitle(value: unknown): string {
  const title = oneLine(value);
  return PLACEHOLDER.test(title) || FILE_NAME.test(title) ? "" : title;
}
