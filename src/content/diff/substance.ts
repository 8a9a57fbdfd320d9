import type { FetchResponse } from "../../model/fetcher.js";
import { ReadingBudget } from "../../model/reading-budget.js";
import { siteOf } from "../../url/domain.js";
import { originOf } from "../../url/key.js";
import { extractPage } from "../extract/page.js";
import { documentTypeOf, mediaTypeOf } from "../http/media-type.js";
import { decodeText, detectCharset } from "../text/charset.js";

/** One state of a page. `body` is decoded from its Content-Encoding. */
export type Version = Pick<FetchResponse, "url" | "headers" | "startedAt"> & { body: Uint8Array };

/** What counts of a page. */
export interface Substance {
  lines: string[];
  links: string[];
  /** Only its beginning was read. */
  isCut: boolean;
  /** It is that of the region alone. */
  isRegion?: boolean;
}

const TEXTUAL = /^text\/|json$|xml$|javascript$/;
/** A shorter line of an advertisement may stand in the page's own sentences by chance. */
const SHORTEST_INLINE_AD = 12;

const AD_NAMES = ["class", "id"].flatMap((name) => [
  ...["ad", "ads", "adsbygoogle", "sponsored"].map((word) => `[${name}~=${word}]`),
  ...[`[${name}^=ad-]`, `[${name}^=ad_]`, `[${name}*=" ad-"]`, `[${name}$=-ad]`, `[${name}*=advert]`],
]);
/** A wrapper of the whole page may be named for the advertisements or the banner that it has room for. */
const NO_WRAPPER = ":not(html, body, main, :has(main, h1))";
const ADS = `:is(${AD_NAMES.join(", ")}, [data-ad], [data-ad-slot])${NO_WRAPPER}`;
/** Links that come and go without the page's having changed. */
const PASSING_LINKS = `:is(${ADS}, :is(aside, [class*=sponsor], [class*=banner])${NO_WRAPPER}) a, a${ADS}, a[rel~=sponsored]`;

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter(Boolean);
}

function withoutAds(lines: string[], ads: string[]): string[] {
  const whole = new Set(ads);
  const inline = [...whole].filter((ad) => ad.length >= SHORTEST_INLINE_AD).slice(0, 50);
  const rest = lines
    .filter((line) => !whole.has(line))
    .map((line) => inline.reduce((left, ad) => left.replace(ad, ""), line));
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

function readHtml(html: string, url: string, region: string | undefined, origins: string[]): Substance {
  const select = {
    all: "a, area@href",
    passing: `${PASSING_LINKS}@href`,
    ads: ADS,
    ...(region && { region, inRegion: `:is(${region}) a, a:is(${region})@href` }),
  };
  const { title, headings, text, markdown, fields, note } = extractPage(html, { url, region, select });
  const isCut = note !== undefined;
  if (fields.region?.length)
    return {
      lines: fields.region.join("").trim() ? linesOf(text) : [],
      links: fields.inRegion!,
      isCut,
      isRegion: true,
    };
  const sites = origins.map(siteOf);
  const unescaped = (source: string): string => source.replace(/[\\()]|%2[89]/g, "");
  const main = unescaped(markdown);
  const counts = (link: string): boolean =>
    /^https?:/.test(link) && (sites.includes(siteOf(originOf(link))) || main.includes(unescaped(link)));
  const headline = headings[0] && !text.includes(headings[0]) ? headings[0] : "";
  return {
    lines: [...linesOf(`${title}\n${headline}`), ...withoutAds(linesOf(text), fields.ads!.flatMap(linesOf))],
    links: withoutPassing(fields.all!, fields.passing!).filter(counts),
    isCut,
  };
}

/** Undefined for a body that is not text. Links to the sites of `origins` count wherever they stand, others only in the main text. */
export function substanceOf(
  { url, headers, body }: Version,
  region: string | undefined,
  origins: string[],
): Substance | undefined {
  const { essence, charset: declared } = mediaTypeOf(headers.get("content-type") ?? [], body, false);
  const isHtml = documentTypeOf(essence) === "html";
  if (!isHtml && !TEXTUAL.test(essence)) return undefined;
  const source = decodeText(body, detectCharset(body, { declared, syntax: isHtml ? "html" : "text" }));
  const budget = new ReadingBudget();
  if (!isHtml) return { lines: linesOf(budget.fit(source)), links: [], isCut: budget.note !== undefined };
  const { links, ...text } = readHtml(source, url, region, origins);
  const targets = links.filter((link) => /^https?:/.test(link)).map((link) => link.split("#", 1)[0]!);
  return { ...text, links: targets.filter((link) => link !== url) };
}
