import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { isOnly, type Link, LinkFlag } from "../../model/links.js";
import type { UrlRecord, Verdict } from "../../model/records.js";
import { pathOf, urlKey } from "../../url/key.js";
import type { Candidate } from "../../url/rules.js";
import { skip } from "../../url/rules.js";
import { assetExtension } from "../../url/shapes.js";
import type { GuessLessons, GuessTally } from "./model.js";
import type { Leads } from "./reading/leads.js";

const MAX_PER_PAGE = 1000;
const MAX_PER_HOST = 50_000;
/** So many misses are allowed from the start, and each hit allows a few more. */
const FREE_MISSES = { source: 20, host: 100 };
const MISSES_PER_HIT = 4;
const REMEMBERED = 64;

const isSpent = ([hits, misses]: GuessTally, free: number): boolean => misses >= free + MISSES_PER_HIT * hits;

/** Chooses which of the strings in scripts are tried, and stops where they keep missing. */
export class Guesses {
  /** Of this run. */
  readonly tally = { tried: 0, found: 0 };
  readonly #run: RunContext;

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** The scripts to read and the guesses to try, apart from the page's `links`. They are loaded into the seen set. */
  async linksFrom(page: CrawlUrl, leads: Leads, links: readonly Link[]): Promise<Link[]> {
    const { seen, settings } = this.#run;
    const linkTo = (url: string, flags: number): Link => ({ url, key: urlKey(url), flags });
    const scripts = leads.scripts.map((url) => linkTo(url, LinkFlag.Embed | LinkFlag.Script));
    const isEcho = isOnly(page.flags, LinkFlag.InCode) && this.#repeats(page, leads.relatives);
    const guesses = leads.guesses.flatMap(({ url, isRelative }) => {
      if (pathOf(url) === "/robots.txt") return [];
      const isScript = /\.m?js$/.test(pathOf(url));
      if ((isRelative && isEcho) || (!isScript && !settings.assets && assetExtension(url))) return [];
      return linkTo(url, LinkFlag.Guess | LinkFlag.InCode | (isScript ? LinkFlag.Script : 0));
    });
    await seen.load([scripts, guesses]);
    const linked = new Set([...links.map(({ key }) => key), ...leads.views.map(urlKey)]);
    const fresh = guesses.filter(({ key }) => !linked.has(key) && !seen.get(key) && linked.add(key));
    const all = [...scripts, ...fresh.slice(0, MAX_PER_PAGE)];
    // A browser resolves the strings of a script, and of the data that it loads, against the page that runs it.
    for (const link of all)
      if ((link.flags & LinkFlag.Script || pathOf(link.url).endsWith(".json")) && !seen.get(link.key)?.hints?.base)
        link.hints = { base: leads.base };
    return all;
  }

  /** Counts a guess that has had its response, or has failed. */
  settle(entry: CrawlUrl, status: number | undefined): void {
    const lessons = this.#lessonsAt(entry)!;
    const isHit = status !== undefined && status < 400 && !entry.soft404 && entry.duplicateOf === undefined;
    // A redirect is judged by where it ends, since some sites send every unknown URL to their home page.
    const isHop = isHit && status >= 300;
    const name = `s${entry.via}`;
    const own = lessons.bySource[name] ?? [0, 0];
    delete lessons.bySource[name];
    lessons.bySource[name] = own;
    for (const old of Object.keys(lessons.bySource).slice(0, -REMEMBERED)) delete lessons.bySource[old];
    for (const tally of [own, lessons.all]) tally[isHit && !isHop ? 0 : 1]++;
    if (!(entry.flags & LinkFlag.Redirect)) this.tally.tried++;
    if (isHit && !isHop) this.tally.found++;
  }

  /** Why a URL that is only a guess is not worth a request any more. */
  objection(candidate: Pick<Candidate, "origin" | "via">): Verdict | undefined {
    const lessons = this.#lessonsAt(candidate);
    if (!lessons) return undefined;
    const { all, bySource } = lessons;
    const own = bySource[`s${candidate.via}`];
    const because = ([hits, misses]: GuessTally, where: string): Verdict =>
      skip("trap", `a guess from a script, and ${misses} of the ${hits + misses} guesses ${where} led nowhere`);
    if (own && isSpent(own, FREE_MISSES.source)) return because(own, "from the same source");
    if (isSpent(all, FREE_MISSES.host)) return because(all, "on its host");
    return all[0] + all[1] < MAX_PER_HOST ? undefined : skip("trap", `its host has had ${MAX_PER_HOST} guesses`);
  }

  /** A site that answers any URL with the same scripts would lead one folder deeper each time. */
  #repeats(page: CrawlUrl, relatives: number): boolean {
    const lessons = this.#lessonsAt(page);
    if (!lessons || lessons.repeated.includes(relatives)) return true;
    lessons.repeated = [...lessons.repeated.slice(1 - REMEMBERED), relatives];
    return false;
  }

  #lessonsAt({ origin }: Pick<UrlRecord, "origin">): GuessLessons | undefined {
    const host = this.#run.frontier.hosts.queueOf(origin)?.host;
    if (!host) return undefined;
    const lessons: { guesses?: GuessLessons } = host.lessons;
    lessons.guesses ??= { all: [0, 0], bySource: {}, repeated: [] };
    return lessons.guesses;
  }
}
