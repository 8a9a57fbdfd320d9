import type { FetchResponse } from "../../model/fetcher.js";
import { ReadingBudget } from "../../model/reading-budget.js";
import { isHashRoute } from "../../model/renderer.js";
import { siteOf } from "../../url/domain.js";
import { originOf } from "../../url/key.js";
import { sharedReader } from "../documents/isolated.js";
import { type DocumentSource, isWritten } from "../documents/registry.js";
import { extractPage } from "../extract/page.js";
import { documentTypeOf, mediaTypeOf } from "../http/media-type.js";
import { decodeText, detectCharset } from "../text/charset.js";

/** One state of a page. `body` is decoded from its Content-Encoding. */
export type Version = Pick<FetchResponse, "url" | "headers" | "startedAt"> & { body: Uint8Array };

export interface Anchor {
  url: string;
  text: string;
}

/** What counts of a page. */
export interface Substance {
  lines: string[];
  /** Those of the main content, to the page itself too. */
  links: Anchor[];
  /** The other links to the page's own site. */
  menu: string[];
  /** The lines and the links' targets of the whole of an HTML page. */
  whole?: string[];
  /** Only its beginning was read. */
  isCut: boolean;
  /** It is that of the region alone. */
  isRegion?: boolean;
  /** It was read from a file such as a PDF. */
  isDocument?: boolean;
}

const TEXTUAL = /^text\/|json$|xml$|javascript$/;
/** A shorter line of an advertisement may stand in the page's own sentences by chance. */
const MIN_INLINE_AD_LENGTH = 12;

const AD_NAMES = ["class", "id"].flatMap((name) => [
  ...["ad", "ads", "adsbygoogle", "sponsored"].map((word) => `[${name}~=${word}]`),
  ...[`[${name}^=ad-]`, `[${name}^=ad_]`, `[${name}*=" ad-"]`, `[${name}$=-ad]`, `[${name}*=advert]`],
]);
/** A wrapper of the whole page may be named for the advertisements or the banner that it has room for. */
const NO_WRAPPER = ":not(html, body, main, :has(main, h1))";
const ADS = `:is(${AD_NAMES.join(", ")}, [data-ad], [data-ad-slot])${NO_WRAPPER}`;
/** Links that come and go without the page's having changed. */
const PASSING_LINKS = `:is(${ADS}, :is(aside, [class*=sponsor], [class*=banner], [class*=breadcrumb])${NO_WRAPPER}) a, a${ADS}, a[rel~=sponsored]`;

const PICTURE = /!\[(?:\\.|[^\\\]\n]){0,1000}\]\((?:\\.|[^\s\\)])*\)/g;
const LINK = /\[((?:\\.|[^\\\]\n]){0,1000})\]\(((?:\\.|[^\s\\)])*)/g;

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter(Boolean);
}

function withoutAds(lines: string[], ads: string[]): string[] {
  const whole = new Set(ads);
  const inline = [...whole].filter((ad) => ad.length >= MIN_INLINE_AD_LENGTH).slice(0, 50);
  const rest = lines.flatMap((line) => {
    // A selector's text does not mark what is struck out.
    const bare = line.replaceAll("~~", "");
    const own = inline.reduce((left, ad) => left.replace(ad, ""), bare);
    return whole.has(line) || whole.has(bare) ? [] : own === bare ? line : own;
  });
  // On a page of classified advertisements, they are the content.
  return 4 * rest.join("").length < lines.join("").length ? lines : linesOf(rest.join("\n"));
}

/** Takes each of `passing` out once, since the page may also link there in earnest. */
function withoutPassing(links: string[], passing: string[]): string[] {
  const left = new Map<string, number>();
  for (const link of passing) left.set(link, (left.get(link) ?? 0) + 1);
  return links.filter((link) => {
    const count = left.get(link) ?? 0;
    left.set(link, count - 1);
    return count <= 0;
  });
}

/** By target, the texts of the links in Markdown. */
function linksIn(markdown: string): Map<string, string> {
  const texts = new Map<string, string>();
  for (const [, text, target] of markdown.replace(PICTURE, "").matchAll(LINK))
    texts.set(unescaped(target!), `${texts.get(unescaped(target!)) ?? ""} ${text}`.trim());
  return texts;
}

const pageOf = (link: string): string => (isHashRoute(link) ? link : link.split("#", 1)[0]!);
const unescaped = (target: string): string => target.replace(/[\\()]|%2[89]/g, "");

function readHtml(html: string, url: string, region: string | undefined, origins: string[]): Substance {
  const select = {
    all: "a, area@href",
    passing: `${PASSING_LINKS}@href`,
    ads: ADS,
    whole: "body",
    ...(region && { region, inRegion: `:is(${region}) a, a:is(${region})@href` }),
  };
  const { title, headings, text, markdown, fields, note } = extractPage(html, {
    url,
    region,
    select,
    references: false,
  });
  const isCut = note !== undefined;
  const texts = linksIn(markdown);
  const anchorOf = (link: string): Anchor => ({ url: link, text: texts.get(unescaped(link)) ?? "" });
  if (fields.region?.length) {
    const lines = fields.region.join("").trim() ? linesOf(text) : [];
    return { lines, links: fields.inRegion!.map(anchorOf), menu: [], isCut, isRegion: true };
  }
  const sites = origins.map(siteOf);
  const links = withoutPassing(fields.all!, fields.passing!).filter((link) => /^https?:/.test(link));
  // The headline is in the text of some kinds of page only, and an edit of its menu may change a page's kind.
  const [headline = ""] = headings;
  const body = linesOf(text);
  if (body.includes(headline)) body.splice(body.indexOf(headline), 1);
  return {
    lines: [...linesOf(`${title}\n${headline}`), ...withoutAds(body, fields.ads!.flatMap(linesOf))],
    links: links.filter((link) => texts.has(unescaped(link))).map(anchorOf),
    menu: links.filter((link) => !texts.has(unescaped(link)) && sites.includes(siteOf(originOf(link)))),
    whole: [...fields.whole!.flatMap(linesOf), ...links.map(pageOf)],
    isCut,
  };
}

/** Undefined for one that has no text, as a scan has not, or that cannot be read. */
async function readDocument(source: DocumentSource): Promise<Substance | undefined> {
  const content = await sharedReader.read(source, "content").catch(() => undefined);
  if (!content?.text.trim()) return undefined;
  const { text, references, note } = content;
  return { lines: linesOf(text), links: references, menu: [], isCut: note !== undefined, isDocument: true };
}

async function read(
  { url, headers, body }: Version,
  region: string | undefined,
  origins: string[],
): Promise<Substance | undefined> {
  const { essence, charset: declared } = mediaTypeOf(headers.get("content-type") ?? [], body, false);
  const type = documentTypeOf(essence);
  if (type !== "html" && !TEXTUAL.test(essence))
    return isWritten(type) ? readDocument({ bytes: body, url, type, mediaType: essence }) : undefined;
  const source = decodeText(body, detectCharset(body, { declared, syntax: type === "html" ? "html" : "text" }));
  if (type === "html") return readHtml(source, url, region, origins);
  const budget = new ReadingBudget();
  return { lines: linesOf(budget.fit(source)), links: [], menu: [], isCut: budget.note !== undefined };
}

function countsOf(items: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/**
 * A new menu can shift what is taken for the main content. This leaves out what only `own` has there, while both
 * pages have it as often as each other.
 */
export function withoutShift(own: Substance, other: Substance): Substance {
  if (!own.whole || !other.whole || own.menu.join() === other.menu.join()) return own;
  const [here, there] = [countsOf(own.whole), countsOf(other.whole)];
  const left = countsOf([...other.lines, ...other.links.map(({ url }) => url)]);
  const stays = (item: string): boolean => {
    left.set(item, (left.get(item) ?? 0) - 1);
    return left.get(item)! >= 0 || !here.has(item) || here.get(item) !== there.get(item);
  };
  return { ...own, lines: own.lines.filter(stays), links: own.links.filter(({ url }) => stays(url)) };
}

/** Undefined for a body without text. A page's own site is that of any of `origins`. */
export async function substanceOf(
  version: Version,
  region: string | undefined,
  origins: string[],
): Promise<Substance | undefined> {
  const substance = await read(version, region, origins);
  const isOnWeb = (link: string): boolean => /^https?:/.test(link);
  return (
    substance && {
      ...substance,
      links: substance.links.map(({ url, text }) => ({ url: pageOf(url), text })).filter(({ url }) => isOnWeb(url)),
      menu: substance.menu.map(pageOf).filter((link) => link !== version.url),
    }
  );
}
