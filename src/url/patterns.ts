import { pathOf, targetOf } from "./key.js";

const KEPT_SEGMENTS = 3;
const KEPT_NAMES = 2;
/** Patterns are kept for each host, so their length is bounded too. */
const MAX_SHAPE_LENGTH = 80;

/** A value that looks made by a machine: a session, a hash, a time stamp. */
export function isToken(value: string): boolean {
  if (value.length < 8) return false;
  if (/^[\da-f-]+$/i.test(value)) return !/^\d{4}-\d\d-\d\d$|^\d{8}$/.test(value);
  // Words and slugs change between letters and digits, or between cases, far less often.
  const changes = value.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0;
  return changes + (value.match(/[a-z][A-Z]/g)?.length ?? 0) / 2 >= 3 && !/\.[a-z]{2,5}$/.test(value);
}

/** A path segment without what a machine can count up. */
export function shapeOf(segment: string): string {
  const name = segment.split(";", 1)[0]!;
  return name.length > MAX_SHAPE_LENGTH || isToken(name) ? "*" : name.replace(/\d+/g, "*");
}

/**
 * The pattern that a URL is grouped under, as a glob. A URL with a query goes by its script. One without goes by its
 * first folders, so that made-up names and ever deeper paths stay within one pattern.
 */
export function patternOf(url: string): string {
  const segments = pathOf(url).slice(1).split("/");
  const last = segments.at(-1) === "" ? segments.length - 2 : segments.length - 1;
  const hasQuery = url.includes("?");
  const kept: string[] = [];
  for (const [index, segment] of segments.slice(0, KEPT_SEGMENTS).entries()) {
    const isSection = index === 0 || (index === 1 && index < last && /^[a-z]{1,12}$/i.test(segment));
    kept.push(hasQuery || isSection || segment === "" ? shapeOf(segment) : "*");
  }
  return `/${kept.join("/")}${segments.length > KEPT_SEGMENTS ? "/*" : ""}${hasQuery ? "?*" : ""}`;
}

/** A pattern with the names of the first parameters, which tell the kinds of page that one script serves apart. */
export function kindOf(url: string): string {
  const query = url.indexOf("?");
  if (query < 0) return patternOf(url);
  const pairs = url.slice(query + 1).split(/[&;]/, KEPT_NAMES);
  return patternOf(url) + pairs.map((pair) => shapeOf(pair.split("=", 1)[0]!.slice(0, MAX_SHAPE_LENGTH))).join("&");
}

/** What a copy's URL has that its original's has not, and where: `2 v2` for /docs/v2/a against /docs/v1/a. */
export function variantOf(copy: string, original: string): string {
  const [ours, theirs] = [targetOf(copy).split(/[/?&;]/), targetOf(original).split(/[/?&;]/)];
  const shorter = Math.min(ours.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < shorter && ours[head] === theirs[head]) head++;
  while (head + tail < shorter && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  return `${head} ${ours.slice(head, ours.length - tail).join("/")}`;
}

/** The shape of the last thing that a URL's path names. */
export function nameOf(url: string): string {
  const path = pathOf(url).replace(/\/(index\.\w+)?$/, "");
  return shapeOf(path.slice(path.lastIndexOf("/") + 1).slice(-MAX_SHAPE_LENGTH));
}
