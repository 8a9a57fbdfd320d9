import type { Entry } from "../../frontier/entry.js";
import type { Ledger } from "../../frontier/ledger.js";
import type { TextProfile } from "../../guards/profile.js";
import { describeMissing, isShort, isTerse, looksMissing, probeFolder, saysNotFound } from "../../guards/soft-404.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Lessons } from "../../model/lessons.js";
import { Via } from "../../model/links.js";
import { probeKey } from "../../url/key.js";
import type { Discovery } from "../discovery.js";
import type { Copies } from "./copies.js";

const PROBES_PER_HOST = 4;
const PROBE_NAME = "dragline-404-check-";
const SHORT_PAGES_KEPT = 2000;

export interface Reading {
  entry: Entry;
  title: string | undefined;
  profile: TextProfile;
  own: Int32Array;
  productive: boolean;
}

export function isMissingPageProbe({ auxiliary, url }: Entry): boolean {
  return auxiliary && url.includes(`/${PROBE_NAME}`);
}

/**
 * Recognises soft 404s: by their wording, or by asking for a page that cannot exist and comparing. That request
 * is made only once a host has shown a short page that says nothing new.
 */
export class MissingPages {
  readonly #ledger: Ledger;
  readonly #discovery: Discovery;
  readonly #copies: Copies;
  /** The latest short pages, since the first soft 404s come before the answer that shows them up. */
  readonly #recent: { key: string; url: string; own: Int32Array }[] = [];

  constructor(ledger: Ledger, discovery: Discovery, copies: Copies) {
    this.#ledger = ledger;
    this.#discovery = discovery;
    this.#copies = copies;
  }

  async judge({ entry, title, profile, own, productive }: Reading, { missing }: Lessons): Promise<void> {
    if (!isShort(own)) return;
    const saysSo = saysNotFound(title, profile.opening);
    if (saysSo && (!productive || isTerse(own))) return this.#mark(entry, "it says so");
    const folder = probeFolder(entry.url);
    const known = missing[folder];
    if (known && !(entry.ways & Via.Seed) && looksMissing(entry.url, own, known))
      return this.#mark(entry, LIKE_THE_PROBE);
    if (known || entry.ways & Via.Seed) return;
    if (this.#recent.push({ key: entry.key, url: entry.url, own: own.slice() }) > SHORT_PAGES_KEPT)
      this.#recent.shift();
    if ((productive && !saysSo) || folder in missing || Object.keys(missing).length >= PROBES_PER_HOST) return;
    missing[folder] = null;
    const url = `${folder}${PROBE_NAME}${fingerprintOf(folder).toString(36)}`;
    const probe = { url, key: probeKey(url), ways: Via.Guess };
    await this.#ledger.load([[probe]]);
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
    await this.#ledger.load([alike]);
    for (const page of alike.map(({ key }) => this.#ledger.get(key)!)) {
      this.#mark(page, LIKE_THE_PROBE);
      this.#copies.demote(page);
    }
  }

  #mark(entry: Entry, evidence: string): void {
    entry.soft404 = true;
    entry.rule = `a missing page that answers 200: ${evidence}`;
    this.#ledger.touch(entry);
  }
}

const LIKE_THE_PROBE = "a URL that cannot exist got the same answer";
