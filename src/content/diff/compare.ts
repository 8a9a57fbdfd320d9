import type { Difference } from "../../model/changes.js";
import { formatSize } from "../../model/units.js";
import { originOf, pathOf, urlKey } from "../../url/key.js";
import { asBuffer } from "../http/byte-source.js";
import { withoutNoise, withoutTokens } from "./noise.js";
import { type Rewrite, rewriteOf } from "./rewrite.js";
import { type Substance, substanceOf, type Version } from "./substance.js";
import { wordDiff } from "./word-diff.js";

export type { Version };

const MAX_LINKS_SHOWN = 200;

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
  return [...new Set(links)].filter((link) => !known.has(linkKey(link, origins))).slice(0, MAX_LINKS_SHOWN);
}

/**
 * How two versions differ in their main text or links, or undefined if they differ in nothing else than clocks,
 * tokens, advertisements and markup. With `region`, only that part of a page counts, where the page has it.
 */
export function compareVersions(before: Version, after: Version, region?: string): Difference | undefined {
  return comparison(before, after, region).difference;
}

/** The same, and the new text if the change is more than an edit. */
export function comparison(
  before: Version,
  after: Version,
  region?: string,
): { difference?: Difference; rewrite?: Rewrite } {
  if (asBuffer(before.body).equals(after.body)) return {};
  const origins = [originOf(before.url), originOf(after.url)];
  const [old, fresh] = [substanceOf(before, region, origins), substanceOf(after, region, origins)];
  const difference =
    old && fresh
      ? differenceOf({ ...before, ...old }, { ...after, ...fresh }, origins)
      : { diff: `[-a file of ${formatSize(before.body.length)}-]{+another of ${formatSize(after.body.length)}+}` };
  // A page that still has its region is still there, whatever that says.
  const lines = after.body.length === 0 ? [] : fresh?.isRegion ? undefined : fresh?.lines;
  return { difference, rewrite: difference && lines && rewriteOf(pathOf(after.url), old?.lines, lines) };
}

function differenceOf(old: Version & Substance, fresh: Version & Substance, origins: string[]): Difference | undefined {
  const linksAdded = missingFrom(old.links, fresh.links, origins);
  const linksRemoved = missingFrom(fresh.links, old.links, origins);
  const [oldKeys, freshKeys] = withoutNoise(
    { text: withoutOrigins(old.lines.join("\n"), origins), at: old.startedAt },
    { text: withoutOrigins(fresh.lines.join("\n"), origins), at: fresh.startedAt },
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
