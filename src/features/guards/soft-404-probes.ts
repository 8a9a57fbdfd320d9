import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Discovery } from "../../core/discovery.js";
import type { SeenSet } from "../../core/seen-set.js";
import { fingerprintOf } from "../../model/hash.js";
import { LinkFlag } from "../../model/links.js";
import { MISSING_PAGE, probeKey } from "../../url/key.js";
import type { Lessons } from "./lessons.js";
import type { Originals } from "./originals.js";
import type { TextProfile } from "./profile.js";
import { describeMissing, isShort, isTerse, looksMissing, probeFolder, saysNotFound } from "./soft-404.js";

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
  readonly #copies: Originals;
  /** The latest short pages, since the first soft 404s come before the response that shows them up. */
  readonly #recent: { key: string; url: string; own: Int32Array }[] = [];

  constructor(seen: SeenSet, discovery: Discovery, copies: Originals) {
    this.#seen = seen;
    this.#discovery = discovery;
    this.#copies = copies;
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
      this.#copies.demote(page);
    }
  }

  #mark(entry: CrawlUrl, evidence: string): void {
    entry.soft404 = true;
    entry.rule = `a missing page that answers 200: ${evidence}`;
    this.#seen.touch(entry);
  }
}

const LIKE_THE_PROBE = "a URL that cannot exist got the same answer";
