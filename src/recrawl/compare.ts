import { extractPage } from "../extract/page.js";
import type { Difference } from "../model/changes.js";
import type { FetchResponse } from "../model/fetcher.js";
import { formatSize } from "../model/units.js";
import { asBuffer } from "../parse/byte-source.js";
import { decodeText, detectCharset } from "../parse/charset.js";
import { documentTypeOf, mediaTypeOf } from "../parse/media-type.js";
import { siteOf } from "../url/domain.js";
import { originOf, urlKey } from "../url/key.js";
import { withoutNoise, withoutTokens } from "./noise.js";
import { wordDiff } from "./word-diff.js";

/** One state of a page. `body` is decoded from its Content-Encoding. */
export type Version = Pick<FetchResponse, "url" | "headers" | "startedAt"> & { body: Uint8Array };

interface Substance {
  lines: string[];
  keys: string[];
  /** By a key that is the same for two spellings of one link. */
  links: Map<string, string>;
}

const MOST_LINKS_SHOWN = 200;
const TEXTUAL = /^text\/|json$|xml$|javascript$/;

/** Links that come and go without the page's having changed. */
const PASSING = [
  "aside",
  "ins",
  ".ad",
  ".ads",
  "[class*=advert]",
  "[id*=advert]",
  "[class*=sponsor]",
  "[class*=banner]",
];
const PASSING_LINKS = `:is(${PASSING.join(", ")}) a, a[rel~=sponsored]`;

function readHtml(html: string, url: string, region: string | undefined): { text: string; urls: string[] } {
  const select = {
    all: "a, area@href",
    passing: `${PASSING_LINKS}@href`,
    ...(region && { region, inRegion: `:is(${region}) a, a:is(${region})@href` }),
  };
  const { title, headings, text, markdown, fields } = extractPage(html, { url, region, select });
  if (fields.region?.length) return { text: fields.region.join("").trim() ? text : "", urls: fields.inRegion! };
  const passing = new Set(fields.passing);
  const site = siteOf(originOf(url));
  const counts = (link: string): boolean =>
    !passing.has(link) && (siteOf(originOf(link)) === site || markdown.includes(link));
  const headline = headings[0] && !text.includes(headings[0]) ? headings[0] : "";
  return { text: `${title}\n${headline}\n${text}`, urls: fields.all!.filter(counts) };
}

/** Undefined for a body that is not text. */
function substanceOf({ url, headers, body, startedAt }: Version, region: string | undefined): Substance | undefined {
  const { essence, charset: declared } = mediaTypeOf(headers.get("content-type") ?? [], body, false);
  const isHtml = documentTypeOf(essence) === "html";
  if (!isHtml && !TEXTUAL.test(essence)) return undefined;
  const source = decodeText(body, detectCharset(body, { declared, syntax: isHtml ? "html" : "text" }));
  const { text, urls } = isHtml ? readHtml(source, url, region) : { text: source, urls: [] };
  const lines = text
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter(Boolean);
  // The page's own origin is left out of both, so that a staging site can be compared with the real one.
  const origin = originOf(url);
  const targets = urls
    .filter((link) => /^https?:/.test(link))
    .map((link) => link.split("#", 1)[0]!)
    .filter((link) => link !== url);
  return {
    lines,
    keys: lines.map((line) => withoutNoise(line.replaceAll(origin, ""), startedAt)),
    links: new Map(targets.map((link) => [withoutTokens(urlKey(link)).replace(origin, ""), link])),
  };
}

function missingFrom(other: Substance, { links }: Substance): string[] {
  return [...links].flatMap(([key, url]) => (other.links.has(key) ? [] : url)).slice(0, MOST_LINKS_SHOWN);
}

/**
 * How two versions differ in their main text or links, or undefined if they differ in nothing else than clocks,
 * tokens, advertisements and markup. With `region`, only that part of a page counts, where the page has it.
 */
export function compareVersions(before: Version, after: Version, region?: string): Difference | undefined {
  if (asBuffer(before.body).equals(after.body)) return undefined;
  const [old, fresh] = [substanceOf(before, region), substanceOf(after, region)];
  if (!old || !fresh)
    return { diff: `[-a file of ${formatSize(before.body.length)}-]{+another of ${formatSize(after.body.length)}+}` };
  const [linksAdded, linksRemoved] = [missingFrom(old, fresh), missingFrom(fresh, old)];
  const diff = old.keys.join(" ") === fresh.keys.join(" ") ? "" : wordDiff(old, fresh);
  return diff || linksAdded.length + linksRemoved.length > 0
    ? { diff: diff || undefined, linksAdded, linksRemoved }
    : undefined;
}
