import { Feature, FeatureKind } from "../../content/html/profile.js";
import { decodeText } from "../../content/text/charset.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Fetched } from "../../core/outcome.js";
import { readingOf } from "../../core/parse/page-reader.js";
import { fingerprintOf } from "../../model/hash.js";
import { LinkFlag } from "../../model/links.js";
import { documentOf } from "../../model/records.js";
import { MISSING_PAGE, originOf, pathOf, probeKey } from "../../url/key.js";
import { unlessLost } from "../../warc/damage.js";
import type { Duplicates } from "./duplicates.js";
import type { Facts } from "./facts.js";
import type { Lessons, MissingPage } from "./lessons.js";
import type { News } from "./memory.js";
import { reader } from "./reader.js";

/** A page with more text of its own than this has something to say, whatever its title. */
const MAX_OWN_FEATURES = 80;

/** A page with more words than this may be about the error. */
const MAX_WORDS_OF_AN_APOLOGY = 30;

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

function isShort(own: Int32Array): boolean {
  return own.length <= MAX_OWN_FEATURES;
}

function isTerse(own: Int32Array): boolean {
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
    .filter((feature) => (feature & Feature.KindMask) === FeatureKind.Words)
    .map((feature) => feature & Feature.IdentityMask);
}

/** Whether a page has most of the missing page's words. The home page is what many sites fall back to. */
function resembles(url: string, own: Int32Array, { telling }: MissingPage): boolean {
  if (/^(index\.\w+)?$/.test(url.slice(probeFolder(url).length))) return false;
  const has = new Set([...own].map((feature) => feature & Feature.IdentityMask));
  return telling.length > 0 && telling.filter((feature) => has.has(feature)).length >= 0.7 * telling.length;
}

const addsNothing = ({ own }: Facts, { facts }: MissingPage): boolean =>
  own.every((hashes) => hashes.some((hash) => facts?.includes(hash)));

const PROBES_PER_HOST = 4;
const SHORT_PAGES_KEPT = 2000;
/** So many addresses that end differently and give one apology are no article about the error. */
const APOLOGIES = 3;
const LIKE_THE_PROBE = "a URL that cannot exist got the same answer";

interface ShortPage {
  key: string;
  url: string;
  own: Int32Array;
  saysSo: boolean;
}

/**
 * Recognises soft 404s. Wording alone proves nothing, since a page may be about the error. It takes a page that
 * cannot exist and answers alike, several pages that apologise alike, or a page that was something else before.
 */
export class Soft404 {
  readonly #run: RunContext;
  readonly #duplicates: Duplicates;
  /** The latest short pages, since the first soft 404s come before the response that shows them up. */
  readonly #recent: ShortPage[] = [];
  /** Pages that resemble a missing one, and whose facts are yet to be read. */
  readonly #unread = new Map<string, MissingPage>();

  constructor(run: RunContext, duplicates: Duplicates) {
    this.#run = run;
    this.#duplicates = duplicates;
  }

  async judge({ entry, parsed }: Fetched, { own, productive }: News, { missing }: Lessons): Promise<void> {
    const { key, url, previous, flags } = entry;
    const { profile, facts } = readingOf(parsed, reader)!;
    if (!isShort(own)) return;
    const saysSo = saysNotFound(parsed.title, profile!.opening);
    if (
      saysSo &&
      isTerse(own) &&
      previous?.status === 200 &&
      !saysNotFound(previous.title, "") &&
      previous.title !== parsed.title
    )
      return this.#mark(entry, "it says so, and was another page before");
    if (saysSo && own.length === 1) return this.#mark(entry, "it says so, and nothing else");
    if (flags & LinkFlag.Seed) return;
    const [page, folder] = [{ key, url, own: own.slice(), saysSo }, probeFolder(url)];
    const known = missing[folder];
    if (known && resembles(url, own, known)) return this.#weigh(page, known, facts);
    if (this.#recent.push(page) > SHORT_PAGES_KEPT) this.#recent.shift();
    if (saysSo && isTerse(own)) await this.#seekApologies(page);
    if ((productive && !saysSo) || folder in missing || Object.keys(missing).length >= PROBES_PER_HOST) return;
    missing[folder] = null;
    const probe = `${folder}${MISSING_PAGE}${fingerprintOf(folder).toString(36)}`;
    const link = { url: probe, key: probeKey(probe), flags: LinkFlag.Guess };
    await this.#run.seen.load([[link]]);
    this.#run.discovery.meet(link, 0, entry);
  }

  /** Takes the 200 that answered a probe. */
  async learn({ entry, parsed }: Fetched, { own }: News, { missing }: Lessons): Promise<void> {
    if (!isShort(own)) return;
    const folder = entry.url.slice(0, entry.url.lastIndexOf("/") + 1);
    const known = { telling: plainWords(own), facts: readingOf(parsed, reader)!.facts?.own.flat() };
    missing[folder] = known;
    for (const page of this.#recent)
      if (probeFolder(page.url) === folder && resembles(page.url, page.own, known)) await this.#weigh(page, known);
  }

  /** The store must be up to date. */
  async settle(): Promise<void> {
    const { store, seen, plan } = this.#run;
    for (const [key, known] of this.#unread) {
      this.#unread.delete(key);
      const { record, visit } = (await store.page(key))!;
      const response = await plan.reread(record.url, documentOf(visit!)).catch(unlessLost);
      const { factsOfHtml } = await import("./facts.js");
      const html = response && decodeText(response.body, documentOf(visit!).charset ?? "utf-8");
      const isMissing = html && addsNothing(factsOfHtml(html, { url: record.url, startedAt: visit!.fetchedAt }), known);
      if (isMissing) this.#mark(seen.adopt(record), LIKE_THE_PROBE);
    }
  }

  /** A template that is left empty resembles each page that is made from it, so the facts must agree too. */
  async #weigh(page: ShortPage, known: MissingPage, facts?: Facts): Promise<void> {
    const { seen } = this.#run;
    await seen.load([[page]]);
    if (page.saysSo || (facts && addsNothing(facts, known))) this.#mark(seen.get(page.key)!, LIKE_THE_PROBE);
    else if (!facts) this.#unread.set(page.key, known);
  }

  async #seekApologies({ url, own }: ShortPage): Promise<void> {
    const { seen } = this.#run;
    const apology = { telling: plainWords(own) };
    const alike = this.#recent.filter(
      (page) => page.saysSo && originOf(page.url) === originOf(url) && resembles(page.url, page.own, apology),
    );
    if (new Set(alike.map((page) => page.url.split(/[/=]/).findLast(Boolean))).size < APOLOGIES) return;
    await seen.load([alike]);
    for (const { key } of alike) this.#mark(seen.get(key)!, "it says so, as others do in the same words");
  }

  #mark(entry: CrawlUrl, evidence: string): void {
    if (entry.soft404) return;
    entry.soft404 = true;
    entry.rule = `a missing page that answers 200: ${evidence}`;
    this.#run.seen.touch(entry);
    this.#duplicates.demote(entry);
  }
}
