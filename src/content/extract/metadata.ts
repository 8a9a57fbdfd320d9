import { decodeHTML } from "entities/decode";
import type { Metadata } from "../../model/document.js";
import { Attribute } from "../html/attributes.js";
import { tagId } from "../html/elements.js";
import type { Tree } from "../html/tree.js";
import { oneLine, withoutControls } from "./characters.js";
import { languageTag } from "./language.js";
import { lineOf } from "./text.js";
import { type UrlResolver, webUrl } from "./urls.js";

type Thing = Record<string, unknown>;

/** Deeper data would overflow the stack of whoever serialises it again. */
const MAX_DEPTH = 64;
/** Parsed, JSON takes up to twenty times the room of its source. */
const MAX_JSON_LD = 2_000_000;

function isThing(value: unknown): value is Thing {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((inner) => isShallow(inner, depth - 1));
}

/** The objects in one JSON-LD script; none if it is damaged. */
function parseJsonLd(source: string): Thing[] {
  // Publishers wrap the data in comments or CDATA, and leave raw line breaks in its strings.
  const start = source.search(/\{|\[\s*\{/);
  const json = source.slice(start, source.lastIndexOf("}") + 1) + (source[start] === "[" ? "]" : "");
  try {
    const data: unknown = JSON.parse(withoutControls(json).replace(/[\t\n\r]/g, " "));
    return isShallow(data, MAX_DEPTH) ? [data].flat().filter(isThing) : [];
  } catch {
    return [];
  }
}

/** The things that the data describes, with each `@graph` opened. */
function thingsIn(data: Thing[]): Thing[] {
  return data.flatMap((thing) => [thing, thing["@graph"], thing.mainEntity].flat()).filter(isThing);
}

function typesOf(thing: Thing): string {
  return [thing["@type"]]
    .flat()
    .filter((type) => typeof type === "string")
    .join(" ");
}

function textOf(value: unknown): string {
  return typeof value === "string" ? oneLine(decodeHTML(value)) : "";
}

/** The names in a property such as `author`, which may hold text, things, or the ids of things. */
function namesIn(value: unknown, things: Thing[]): string {
  if (value === undefined) return "";
  const byId = new Map(things.map((thing) => [thing["@id"], thing]));
  const nameOf = (one: unknown): unknown =>
    isThing(one) ? (one.name ?? (one["@id"] && byId.get(one["@id"])?.name)) : one;
  const names = [value].flat().map((one) => textOf(nameOf(one)));
  return [...new Set(names)].filter((name) => name !== "").join(", ");
}

export interface Declarations {
  title: string;
  language: string | undefined;
  /** It says that it is one article, as many pages do that are not. */
  claimsArticle: boolean;
  /** The schema.org and OpenGraph types that it claims, with spaces between them. */
  types: string;
  /** The classes of its body, which often name the template that it was made from. */
  template: string;
  /** The first of the dates of publication that it shows. It is the page's own if that is an article. */
  firstDate: string | undefined;
  /** Its description, and that of the product that it offers. */
  summary: string;
  metadata: Metadata;
  /** Set if some of it was left unread. */
  note: string | undefined;
}

const ARTICLE_TYPE = /(?<!Tech)Article|BlogPosting|Report\b|ClaimReview/;
const OTHER_TYPE = /DiscussionForumPosting|QAPage|CollectionPage|SearchResultsPage/;
const ITEM_PROPERTIES = /^(?:datePublished|dateModified|author)$/;
const PUBLISHED_NAME = /publish|pubdate|(?:entry|post)[-_]+date/i;
const VALUE_LENGTH = 5000;

/** A date as ISO 8601. A time keeps its own zone or lack of one, so the result is the same on every machine. */
export function isoDate(text: string): string | undefined {
  if (text.length > 60) return undefined;
  const numeric = /^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)?|$)/.exec(
    text,
  );
  if (numeric) {
    const [, year, month, day, time, zone = ""] = numeric;
    const iso = `${year}-${month}-${day}${time ? `T${time}${zone.replace(/(\d\d)(\d\d)/, "$1:$2")}` : ""}`;
    return Number.isNaN(Date.parse(iso)) || Number(year) < 1000 ? undefined : iso;
  }
  const month = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?";
  const spelled = new RegExp(`\\b(?:\\d\\d? ${month}|${month} \\d\\d?),? \\d{4}\\b`, "i").exec(text);
  const time = spelled ? Date.parse(`${spelled[0]} UTC`) : Number.NaN;
  return Number.isNaN(time) ? undefined : new Date(time).toISOString().slice(0, 10);
}

interface Statements {
  /** The first value of each meta name, and of a few other statements under names in angle brackets. */
  values: Map<string, string>;
  jsonLd: Thing[];
  itemTypes: string;
  /** Those of the `time` elements that are named as dates of publication. A listing has many. */
  postDates: string[];
  isCut: boolean;
}

const STATING = {
  tags: ["meta", "title", "html", "body", "time", "script"].map(tagId),
  attributes: [Attribute.Rel, Attribute.ItemProp, Attribute.ItemType],
};

function collect(tree: Tree): Statements {
  const values = new Map<string, string>();
  const scripts: Thing[][] = [];
  const postDates: string[] = [];
  let itemTypes = "";
  let jsonLdLength = 0;
  const note = (key: string | undefined, value: () => string | undefined): void => {
    if (key === undefined || values.has(key)) return;
    const text = oneLine(value()?.slice(0, VALUE_LENGTH));
    values.set(key, text);
    if (text === "" && !key.startsWith("<")) values.delete(key);
  };
  for (const element of tree.having(STATING)) {
    const { name } = element;
    if (name === "meta") {
      for (const attribute of [Attribute.Property, Attribute.Name, Attribute.HttpEquiv]) {
        const key = element.attribute(attribute);
        note(key && oneLine(key).toLowerCase(), () => element.attribute(Attribute.Content));
      }
    } else if (name === "title" && element.parent?.name !== "svg") note("<title>", () => lineOf(element));
    else if (name === "html" || name === "body") {
      const language = element.attribute(Attribute.Lang) ?? element.attribute(Attribute.XmlLang);
      if (language) note("<lang>", () => language);
      if (name === "body") note("<template>", () => element.className);
    } else if (name === "link" && element.attribute(Attribute.Rel) === "canonical")
      note("<canonical>", () => element.href);
    else if (name === "a" && element.attribute(Attribute.Rel) === "author") note("<author>", () => lineOf(element));
    else if (name === "time") {
      const date = element.attribute(Attribute.Datetime);
      if (element.parent?.name !== "a") note("<time>", () => date);
      if (PUBLISHED_NAME.test(element.className ?? "")) postDates.push(date ?? lineOf(element));
    } else if (name === "script" && /ld\+json/i.test(element.attribute(Attribute.Type) ?? "")) {
      const source = element.onlyText ?? "";
      jsonLdLength += source.length;
      if (jsonLdLength <= MAX_JSON_LD) scripts.push(parseJsonLd(source));
    }
    const itemprop = element.attribute(Attribute.ItemProp);
    const itemtype = element.attribute(Attribute.ItemType);
    if (itemtype !== undefined) itemTypes += ` ${itemtype}`;
    if (itemprop !== undefined && ITEM_PROPERTIES.test(itemprop)) {
      const value = element.attribute(Attribute.Content) ?? element.attribute(Attribute.Datetime);
      note(`<${itemprop}>`, () => value ?? lineOf(element));
    }
  }
  return { values, jsonLd: scripts.flat(), itemTypes, postDates, isCut: jsonLdLength > MAX_JSON_LD };
}

function claimsToBeArticle({ values, itemTypes }: Statements, types: string): boolean {
  if (OTHER_TYPE.test(types + itemTypes)) return false;
  // Each entry of a blog's front page is marked as a posting too.
  const isOneItem = itemTypes.split(ARTICLE_TYPE).length === 2;
  if (ARTICLE_TYPE.test(types) || isOneItem) return true;
  return values.get("og:type")?.toLowerCase() === "article" && !/\bproduct\b/i.test(types);
}

/** Where each statement is looked for, best first. */
const KEYS = {
  author: "author article:author dc.creator citation_author <author>".split(" "),
  description: "description og:description twitter:description".split(" "),
  modified: "article:modified_time <dateModified> og:updated_time dcterms.modified last-modified".split(" "),
  title: "<title> og:title twitter:title".split(" "),
  language: "<lang> content-language dc.language language og:locale".split(" "),
  published:
    "article:published_time <datePublished> date pubdate dc.date dcterms.created citation_date <published>".split(" "),
};

/** The first of the statements under these keys that `read` makes something of. */
function firstOf(
  values: Statements["values"],
  keys: string[],
  read: (value: string) => string | undefined = String,
): string | undefined {
  for (const key of keys) {
    const stated = values.get(key);
    const value = stated && read(stated);
    if (value) return value;
  }
  return undefined;
}

function dateOf(linked: unknown, values: Statements["values"], keys: string[]): string | undefined {
  return (linked !== undefined && isoDate(textOf(linked))) || firstOf(values, keys, isoDate);
}

function authorIn(stated: string): string | undefined {
  return webUrl(stated) ? undefined : stated.replace(/^by /i, "");
}

/** Reads what a page declares about itself in its head, its microdata and its JSON-LD. */
export function readDeclarations(tree: Tree, urls: UrlResolver): Declarations {
  const statements = collect(tree);
  const { values, jsonLd, postDates } = statements;
  const firstDate = isoDate(postDates[0] ?? "");
  if (firstDate && postDates.length === 1) values.set("<published>", firstDate);
  const things = thingsIn(jsonLd);
  const types = things.map(typesOf).join(" ");
  const claimsArticle = claimsToBeArticle(statements, types);
  const work = things.find((thing) => ARTICLE_TYPE.test(typesOf(thing))) ?? things.find((thing) => thing.datePublished);

  const openGraph = [...values].filter(([key]) => key.startsWith("og:")).map(([key, value]) => [key.slice(3), value]);
  const metadata: Metadata = {
    description: firstOf(values, KEYS.description) ?? textOf(work?.description),
    author: authorIn(namesIn(work?.author, things)) || firstOf(values, KEYS.author, authorIn),
    published: dateOf(work?.datePublished, values, claimsArticle ? [...KEYS.published, "<time>"] : KEYS.published),
    modified: dateOf(work?.dateModified, values, KEYS.modified),
    canonical: webUrl(urls.resolve(firstOf(values, ["<canonical>"]))),
    openGraph: openGraph.length > 0 ? Object.fromEntries(openGraph) : undefined,
    jsonLd: jsonLd.length > 0 ? jsonLd : undefined,
  };
  return {
    title: firstOf(values, KEYS.title) ?? textOf(work?.headline),
    language: firstOf(values, KEYS.language, languageTag),
    claimsArticle,
    template: values.get("<template>") ?? "",
    firstDate,
    summary:
      `${metadata.description ?? ""} ${textOf(things.find((thing) => /Product/.test(typesOf(thing)))?.description)}`.slice(
        0,
        VALUE_LENGTH,
      ),
    types: `${values.get("og:type") ?? ""} ${types}${statements.itemTypes.replace(/\S*\//g, "")}`,
    metadata: Object.fromEntries(Object.entries(metadata).filter(([, value]) => value)),
    note: statements.isCut ? "its JSON-LD is too long to be read" : undefined,
  };
}
