import { pathOf } from "../url/key.js";

const KEPT_SEGMENTS = 3;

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
  return isToken(name) ? "*" : name.replace(/\d+/g, "*");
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

/** The shape of the last thing that a URL's path names. */
export function nameOf(url: string): string {
  const path = pathOf(url).replace(/\/(index\.\w+)?$/, "");
  return shapeOf(path.slice(path.lastIndexOf("/") + 1));
}
