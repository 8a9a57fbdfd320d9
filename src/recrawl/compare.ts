import type { Difference } from "../model/changes.js";
import { formatSize } from "../model/units.js";
import { asBuffer } from "../parse/byte-source.js";
import { originOf, urlKey } from "../url/key.js";
import { withoutNoise, withoutTokens } from "./noise.js";
import { substanceOf, type Version } from "./substance.js";
import { wordDiff } from "./word-diff.js";

export type { Version };

const MOST_LINKS_SHOWN = 200;

/** The pages' own origins are left out of text and links, so that a staging site can be compared with the real one. */
function withoutOrigins(text: string, origins: readonly string[]): string {
  return origins.toSorted((a, b) => b.length - a.length).reduce((rest, origin) => rest.replaceAll(origin, ""), text);
}

/** The same for two spellings of one link, on pages of these origins. */
export function linkKey(link: string, origins: readonly string[]): string {
  return withoutOrigins(withoutTokens(urlKey(link)), origins);
}

function missingFrom(others: string[], links: string[], origins: string[]): string[] {
  const known = new Set(others.map((link) => linkKey(link, origins)));
  return [...new Set(links)].filter((link) => !known.has(linkKey(link, origins))).slice(0, MOST_LINKS_SHOWN);
}

/**
 * How two versions differ in their main text or links, or undefined if they differ in nothing else than clocks,
 * tokens, advertisements and markup. With `region`, only that part of a page counts, where the page has it.
 */
export function compareVersions(before: Version, after: Version, region?: string): Difference | undefined {
  if (asBuffer(before.body).equals(after.body)) return undefined;
  const origins = [originOf(before.url), originOf(after.url)];
  const [old, fresh] = [substanceOf(before, region, origins), substanceOf(after, region, origins)];
  if (!old || !fresh)
    return { diff: `[-a file of ${formatSize(before.body.length)}-]{+another of ${formatSize(after.body.length)}+}` };
  const linksAdded = missingFrom(old.links, fresh.links, origins);
  const linksRemoved = missingFrom(fresh.links, old.links, origins);
  const [oldKeys, freshKeys] = withoutNoise(
    { text: withoutOrigins(old.lines.join("\n"), origins), at: before.startedAt },
    { text: withoutOrigins(fresh.lines.join("\n"), origins), at: after.startedAt },
  );
  const keyed = (lines: string[], keys: string): { lines: string[]; keys: string[] } => ({
    lines,
    keys: keys.split("\n", lines.length),
  });
  const isSame = oldKeys.replaceAll("\n", " ") === freshKeys.replaceAll("\n", " ");
  const diff = isSame ? "" : wordDiff(keyed(old.lines, oldKeys), keyed(fresh.lines, freshKeys));
  if (diff || linksAdded.length + linksRemoved.length > 0) return { diff: diff || undefined, linksAdded, linksRemoved };
  // The bodies differ, perhaps in the part that was not read.
  return old.isCut || fresh.isCut ? { diff: "(too long to be compared whole; the beginning is the same)" } : undefined;
}
