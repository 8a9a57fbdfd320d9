import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Discovery } from "../../core/discovery.js";
import type { SeenSet } from "../../core/seen-set.js";
import { fingerprintOf } from "../../model/hash.js";
import { LinkFlag } from "../../model/links.js";
import { MISSING_PAGE, originOf, pathOf, probeKey } from "../../url/key.js";
import type { Originals } from "./duplicates.js";
import type { Lessons, MissingPage } from "./lessons.js";
import type { TextProfile } from "./profile.js";
import { FeatureKind, IDENTITY_MASK, KIND_MASK } from "./profile.js";

/** A page with more text of its own than this has something to say, whatever its title. */
const MAX_OWN_FEATURES = 80;

/** A first page with more words than this may be about the error, and is left to the probe. */
const MAX_WORDS_OF_AN_APOLOGY = 30;
/** A page may have so many words or figures that the missing page has not, for a date or a request id. */
const MAX_EXTRA = { words: 2, figures: 5 };

const THING =
  "(?:(?:the|this|that|your|requested) )*(?:page|file|document|article|post|product|item|content|resource|url)";
const PHRASES = [
  `(?:${THING} )?not found`,
  `nothing (?:was )?found`,
  `no such ${THING}`,
  `${THING}(?: you(?: are|.re| were)? (?:looking for|requested))? (?:(?:could|can) ?not be found|(?:could|ca)n.t be found|was not found|does(?: not|n.t) exist|no longer exists|is no longer available)`,
  `we (?:could|can)(?: ?not|n?.t) find ${THING}.{0,30}`,
  "(?:seite )?(?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)|página (?:no|não) encontrada|pagina (?:non trovata|niet gevonden)",
  "страница не найдена|nie znaleziono strony|ページが見つかりません|页面未找到|页面不存在|找不到页面|페이지를 찾을 수 없습니다",
].join("|");
const NOT_FOUND = new RegExp(
  `^(?:(?:oops|sorry|error|http|404)\\W+)*(?:${PHRASES})(?:\\W+404)?\\W*$|^(?:error |http )404\\W*$`,
  "i",
);

export function isShort(own: Int32Array): boolean {
  return own.length <= MAX_OWN_FEATURES;
}

export function isTerse(own: Int32Array): boolean {
  return plainWords(own).length <= MAX_WORDS_OF_AN_APOLOGY;
}

/** Whether a part of the title, or the first line or sentence of the text, is nothing but "not found". */
export function saysNotFound(title: string | undefined, opening: string): boolean {
  const statements = [...(title?.split(/\s[|–—·•-]\s/) ?? []), opening.trim().split(/\n|\.\s/, 1)[0]!];
  return statements.some((statement) => statement.length < 120 && NOT_FOUND.test(statement.trim()));
}

/** The folder in which to ask for a page that cannot exist: a URL's first one, as sections may be separate programs. */
export function probeFolder(url: string): string {
  return originOf(url) + /^\/(?:[^/]+\/(?=.))?/.exec(pathOf(url))![0];
}

function plainWords(features: Int32Array): number[] {
  return [...features]
    .filter((feature) => (feature & KIND_MASK) === FeatureKind.Words)
    .map((feature) => feature & IDENTITY_MASK);
}

/** What to remember of the response to such a request, if it can be told from other pages. */
export function describeMissing(own: Int32Array): MissingPage | undefined {
  const telling = plainWords(own);
  if (telling.length === 0 || !isShort(own)) return undefined;
  return { telling, all: [...own].map((feature) => feature & IDENTITY_MASK) };
}

/** Whether a page says what the missing page says, and no more. The home page is what many sites fall back to. */
export function looksMissing(url: string, own: Int32Array, { telling, all }: MissingPage): boolean {
  if (/^(index\.\w+)?$/.test(url.slice(probeFolder(url).length))) return false;
  const has = new Set([...own].map((feature) => feature & IDENTITY_MASK));
  const shared = telling.filter((feature) => has.has(feature)).length;
  const extra = (kind: number): number =>
    own.filter((feature) => (feature & KIND_MASK) === kind && !all.includes(feature & IDENTITY_MASK)).length;
  return (
    shared >= 0.7 * telling.length &&
    extra(FeatureKind.Words) <= MAX_EXTRA.words &&
    extra(FeatureKind.Figures) <= MAX_EXTRA.figures &&
    extra(FeatureKind.Media) === 0
  );
}

const PROBES_PER_HOST = 4;
const SHORT_PAGES_KEPT = 2000;

export interface Reading {
  entry: CrawlUrl;
  title: string | undefined;
  profile: TextProfile;
  own: Int32Array;
  productive: boolean;
}

/**
 * Recognises soft 404s: by their wording, or by asking for a page that cannot exist and comparing. That request
 * is made only once a host has shown a short page that says nothing new.
 */
export class Soft404Probes {
  readonly #seen: SeenSet;
  readonly #discovery: Discovery;
  readonly #originals: Originals;
  /** The latest short pages, since the first soft 404s come before the response that shows them up. */
  readonly #recent: { key: string; url: string; own: Int32Array }[] = [];

  constructor(seen: SeenSet, discovery: Discovery, copies: Originals) {
    this.#seen = seen;
    this.#discovery = discovery;
    this.#originals = copies;
  }

  async judge({ entry, title, profile, own, productive }: Reading, { missing }: Lessons): Promise<void> {
    if (!isShort(own)) return;
    const saysSo = saysNotFound(title, profile.opening);
    if (saysSo && (!productive || isTerse(own))) return this.#mark(entry, "it says so");
    const folder = probeFolder(entry.url);
    const known = missing[folder];
    if (known && !(entry.flags & LinkFlag.Seed) && looksMissing(entry.url, own, known))
      return this.#mark(entry, LIKE_THE_PROBE);
    if (known || entry.flags & LinkFlag.Seed) return;
    if (this.#recent.push({ key: entry.key, url: entry.url, own: own.slice() }) > SHORT_PAGES_KEPT)
      this.#recent.shift();
    if ((productive && !saysSo) || folder in missing || Object.keys(missing).length >= PROBES_PER_HOST) return;
    missing[folder] = null;
    const url = `${folder}${MISSING_PAGE}${fingerprintOf(folder).toString(36)}`;
    const probe = { url, key: probeKey(url), flags: LinkFlag.Guess };
    await this.#seen.load([[probe]]);
    this.#discovery.meet(probe, 0, entry);
  }

  /** Takes the 200 that answered a probe. */
  async learn({ entry, own }: Reading, { missing }: Lessons): Promise<void> {
    const folder = entry.url.slice(0, entry.url.lastIndexOf("/") + 1);
    const description = describeMissing(own);
    if (!description) return;
    missing[folder] = description;
    const alike = this.#recent.filter(
      (page) => probeFolder(page.url) === folder && looksMissing(page.url, page.own, description),
    );
    await this.#seen.load([alike]);
    for (const page of alike.map(({ key }) => this.#seen.get(key)!)) {
      this.#mark(page, LIKE_THE_PROBE);
      this.#originals.demote(page);
    }
  }

  #mark(entry: CrawlUrl, evidence: string): void {
    entry.soft404 = true;
    entry.rule = `a missing page that answers 200: ${evidence}`;
    this.#seen.touch(entry);
  }
}

const LIKE_THE_PROBE = "a URL that cannot exist got the same answer";
