import { type Difference, type DiffPart, markedUp } from "../../model/changes.js";
import { formatSize } from "../../model/units.js";
import { originOf, pathOf, urlKey } from "../../url/key.js";
import { asBuffer } from "../http/byte-source.js";
import { withoutNoise, withoutSessions, withoutTokens } from "./noise.js";
import { type Hindsight, type Look, type Steady, steadyParts } from "./restless.js";
import { type Rewrite, rewriteOf } from "./rewrite.js";
import { type Substance, substanceOf, type Version, withoutShift } from "./substance.js";
import { wordDiff } from "./word-diff.js";

export type { Hindsight, Look, Version };

export interface CompareOptions extends Hindsight {
  /** Only this part of a page counts, where the page has it. */
  region?: string;
}

/** Empty for versions that differ in nothing but noise and markup. */
export interface Comparison extends Partial<Pick<Steady, "restless" | "onlyIn">> {
  /** Of the main content and its links. */
  difference?: Difference;
  /** Of the links in the page's menus, or of a document's bytes while its text is the same. */
  rest?: Difference;
  /** Set if the difference is more than an edit. */
  rewrite?: Rewrite;
  /** The later version, for a second look to be held against. Set with a difference in text or links. */
  look?: Look;
}

const MAX_LINKS_SHOWN = 200;

/** The pages' own origins are left out of text and links, so that a staging site can be compared with the real one. */
function withoutOrigins(text: string, origins: readonly string[]): string {
  return origins.toSorted((a, b) => b.length - a.length).reduce((rest, origin) => rest.replaceAll(origin, ""), text);
}

/** The same for two spellings of one link, on pages of these origins. */
export function linkKey(link: string, origins: readonly string[]): string {
  return withoutOrigins(withoutSessions(urlKey(link)), origins);
}

function missingFrom(others: string[], links: string[], keyOf: (link: string) => string): string[] {
  const known = new Set(others.map(keyOf));
  return [...new Set(links)].filter((link) => !known.has(keyOf(link))).slice(0, MAX_LINKS_SHOWN);
}

function textual(parts: DiffPart[]): Difference {
  return parts.length > 0 ? { diff: markedUp(parts), parts } : {};
}

function ofFiles(before: Version, after: Version): Difference {
  return textual([
    { type: "removed", text: `a file of ${formatSize(before.body.length)}` },
    { type: "added", text: `another of ${formatSize(after.body.length)}` },
  ]);
}

function unlessEmpty(difference: Difference): Difference | undefined {
  const { diff, linksAdded = [], linksRemoved = [] } = difference;
  return diff || linksAdded.length + linksRemoved.length > 0 ? difference : undefined;
}

export async function compareVersions(before: Version, after: Version, options: CompareOptions): Promise<Comparison> {
  if (asBuffer(before.body).equals(after.body)) return {};
  const origins = [originOf(before.url), originOf(after.url)];
  const old = await substanceOf(before, options.region, origins);
  const fresh = await substanceOf(after, options.region, origins);
  const found: Comparison =
    old && fresh
      ? compareSubstance(
          { ...before, ...withoutShift(old, fresh) },
          { ...after, ...withoutShift(fresh, old) },
          origins,
          options,
        )
      : { difference: ofFiles(before, after) };
  if (fresh?.isDocument && !found.difference) return { rest: ofFiles(before, after) };
  // A page that still has its region is still there, whatever that says.
  const lines = after.body.length === 0 ? [] : fresh?.isRegion ? undefined : fresh?.lines;
  const mayBeRewritten = found.difference && found.onlyIn !== "tokens";
  return { ...found, rewrite: mayBeRewritten && lines ? rewriteOf(pathOf(after.url), old?.lines, lines) : undefined };
}

function compareSubstance(
  old: Version & Substance,
  fresh: Version & Substance,
  origins: string[],
  hindsight: Hindsight,
): Comparison {
  const keyOf = (link: string): string => linkKey(link, origins);
  const texts = withoutNoise(
    { text: withoutOrigins(old.lines.join("\n"), origins), at: old.startedAt },
    { text: withoutOrigins(fresh.lines.join("\n"), origins), at: fresh.startedAt },
  );
  const [earlier, look] = [old, fresh].map(({ lines, links }, at) => ({
    keys: texts[at]!.split("\n", lines.length),
    links: links.map(({ url, text }) => ({ url: keyOf(url), text })),
  })) as [Look, Look];
  const { before, after, ...evidence } = steadyParts(earlier, look, hindsight);
  const [was, is] = [steadyOf(old, before, keyOf), steadyOf(fresh, after, keyOf)];
  const isSame = was.keys.join(" ") === is.keys.join(" ");
  const difference = unlessEmpty({
    ...textual(isSame ? [] : wordDiff(was, is)),
    linksAdded: missingFrom(was.links, is.links, keyOf),
    linksRemoved: missingFrom(is.links, was.links, keyOf),
  });
  // No second look is spent on a menu, so its tokens are known by their looks.
  const plainKeyOf = (link: string): string => withoutTokens(keyOf(link));
  const rest = unlessEmpty({
    linksAdded: missingFrom(old.menu, fresh.menu, plainKeyOf),
    linksRemoved: missingFrom(fresh.menu, old.menu, plainKeyOf),
  });
  if (difference) return { difference, rest, look, ...evidence };
  // The bodies differ, perhaps in the part that was not read.
  const unread = textual([{ type: "same", text: "(too long to be compared whole; the beginning is the same)" }]);
  return { difference: old.isCut || fresh.isCut ? unread : undefined, rest, restless: evidence.restless };
}

/** The lines and links of which something is left, as the page has them. */
function steadyOf(
  { url: own, lines, links }: Version & Substance,
  steady: Look,
  keyOf: (link: string) => string,
): { lines: string[]; keys: string[]; links: string[] } {
  const left = new Set(steady.links.map(({ url }) => url));
  return {
    lines: lines.filter((_, at) => steady.keys[at]),
    keys: steady.keys.filter(Boolean),
    links: links.map(({ url }) => url).filter((url) => url !== own && left.has(keyOf(url))),
  };
}
