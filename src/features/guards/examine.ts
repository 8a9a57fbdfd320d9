import { Directive } from "../../content/robots/directives.js";
import type { Fetched } from "../../core/outcome.js";
import { readingOf } from "../../core/parse/page-reader.js";
import { fingerprintOf } from "../../model/hash.js";
import { LinkFlag } from "../../model/links.js";
import { patternOf } from "../../url/patterns.js";
import { type Arrival, marksToSeek } from "./duplicates.js";
import type { Fact } from "./facts.js";
import type { HostGuards } from "./learning.js";
import type { News } from "./memory.js";
import { reader } from "./reader.js";
import { minHash } from "./sketch.js";
import { type Part, partsOf } from "./url-parts.js";

/** A host's theme is known well enough after so many productive pages. */
const PAGES_TO_KNOW_THEME = 4;

export interface Examined extends Arrival {
  /** Undefined for a file without text. */
  news: News | undefined;
  /** How many of its facts are new beyond the noise, and how many of its links' texts. Undefined if they were not read. */
  newFacts: { own: number; linked: number } | undefined;
  parts: Part[];
}

/** Holds a response against what its host has shown before, and adds it to that. */
export function examine(fetched: Fetched, host: HostGuards): Examined {
  const { entry, parsed } = fetched;
  const { title, links } = parsed;
  const { profile, facts } = readingOf(parsed, reader) ?? {};
  const { salt, lessons, noise, memory } = host;
  const themeFree = profile?.hasMain === true || lessons.productivePages >= PAGES_TO_KNOW_THEME;
  const floor = noise.knowsAny ? noise.floorOf(patternOf(entry.url)) : undefined;
  const news = profile && memory.observe(salt, profile.features, floor);
  if (news?.productive) lessons.productivePages++;
  const unseen = (all: readonly Fact[] = []): number =>
    all.filter((hashes) => hashes.map((hash) => memory.learn(salt, hash)).every(Boolean)).length;
  const own = unseen(facts?.own);
  if (news) news.unseen[1] = own;
  const newFacts = facts && { own: own - (floor?.[1] ?? 0), linked: unseen(facts.linked) };
  if (news && newFacts) news.muted ||= !news.productive && own > 0 && newFacts.own <= 0;
  const hashed = news && minHash(news.own);
  const named = links.find(({ flags, key }) => flags & LinkFlag.Canonical && key !== entry.key);
  const canonical = named && fingerprintOf(named.key);
  // All pages of an application have the digest of its shell.
  const digest = fetched.rendition?.digest ?? parsed.capture.digest;
  const sketch = news && {
    textHash: profile.textHash,
    canonical,
    size: news.own.length,
    themeFree,
    bins: hashed?.bins,
  };
  const bands = hashed?.bands ?? [];
  return {
    entry,
    fingerprint: entry.fingerprint,
    origin: entry.origin,
    url: entry.url,
    digest,
    title,
    news,
    newFacts,
    isIndexable: !(parsed.directives & Directive.NoIndex),
    since: fetched.response.startedAt,
    sketch,
    bands,
    marks: marksToSeek(entry.fingerprint, digest, sketch, bands),
    productive: news?.productive ?? true,
    // Two queries that both find nothing do not show that their parameter is idle.
    parts: entry.auxiliary || entry.flags & LinkFlag.Form ? [] : partsOf(entry.key),
  };
}
