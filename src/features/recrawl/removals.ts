import { gunzipSync } from "node:zlib";
import { Directive } from "../../content/robots/directives.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { NOTIFIED } from "../../core/discovery.js";
import type { Fetched } from "../../core/outcome.js";
import { readingOf } from "../../core/parse/page-reader.js";
import type { ChangeRecord } from "../../model/changes.js";
import type { VisitRecord } from "../../model/records.js";
import { isHashRoute } from "../../model/renderer.js";
import type { Health } from "./outages/bad-news.js";
import { reader } from "./reader.js";

/** Longer than the moment in which a site's files are swapped. */
const SECOND_TRY_AFTER_MS = 1000;
/** Requests that may go to confirming 404s once a budget is spent. */
const MAX_BEYOND_BUDGET = 8;
const MAX_REWRITTEN = 2000;

interface Missing extends Pick<CrawlUrl, "key" | "origin">, Pick<VisitRecord, "type"> {
  /** When it answered 404. */
  at: number;
}

/** What shows that a page which answers 200 is gone, apart from its wording, which is for the guards to judge. */
function signOfAbsence({ entry, parsed, rendition }: Fetched): string | undefined {
  const rewrite = readingOf(parsed, reader)?.rewrite;
  if (!rewrite?.isShort || !rewrite.keepsLittle) return undefined;
  if (parsed.directives & ~entry.previous!.directives & Directive.NoIndex)
    return "it has lost its text, and now asks not to be indexed";
  if (!rendition || !isHashRoute(entry.url) || rendition.loaded.length === 0) return undefined;
  const lacksData = /\r\n\r\nHTTP\/1\.1 (?:404|410) /.test(gunzipSync(rendition.loaded).toString("latin1"));
  return lacksData ? "it has lost its text, and what it loads is not found" : undefined;
}

/** Settles within a run which pages are gone: asks again after a 404, and reports a soft 404 as a removal. */
export class Removals {
  readonly #run: RunContext;
  readonly #health: Health;
  #missing: Missing[] = [];
  readonly #askedOrigins = new Set<string>();
  #beyondBudget = 0;
  /** By key, the changes of the latest pages with another text. The guards may judge those some commits later. */
  readonly #rewritten = new Map<string, ChangeRecord>();

  constructor(run: RunContext, health: Health) {
    this.#run = run;
    this.#health = health;
  }

  /** For a page's first 404. */
  doubt({ entry: { key, origin, previous }, response }: Fetched): void {
    this.#missing.push({ key, origin, type: previous!.type, at: response.startedAt });
  }

  /**
   * For when nothing else is left to do. A missing page is asked for again if its host has answered well since,
   * and otherwise a good page is asked first. Says whether anything was queued.
   */
  async confirm(): Promise<boolean> {
    const { seen, budget } = this.#run;
    const pages = this.#missing.splice(0);
    const wanted: { key: string; notBefore: number }[] = [];
    const asking = new Set<string>();
    for (const page of pages) {
      const { key, origin, at } = page;
      // A host's files may be served while its pages are down, but hardly the other way round.
      const kinds = [page, { type: "html" } as const];
      if (kinds.some((kind) => this.#health.goodAnswers(`${origin}/`, kind, at) > 0))
        wanted.push({ key, notBefore: at + SECOND_TRY_AFTER_MS });
      else if (!this.#askedOrigins.has(origin)) {
        const [witness] = kinds.flatMap((kind) => this.#health.lastGoodKeys(`${origin}/`, kind));
        if (!witness) continue;
        if (!asking.has(origin)) wanted.push({ key: witness, notBefore: 0 });
        asking.add(origin);
        this.#missing.push(page);
      }
    }
    for (const origin of asking) this.#askedOrigins.add(origin);
    const room = Math.max(0, budget.limit - budget.spent);
    wanted.splice(room + MAX_BEYOND_BUDGET - this.#beyondBudget);
    if (wanted.length > room) {
      this.#beyondBudget += wanted.length - room;
      budget.spent = budget.limit - wanted.length;
    }
    await seen.load([wanted]);
    for (const { key, notBefore } of wanted)
      this.#run.discovery.enqueue(Object.assign(seen.get(key)!, { notBefore }), NOTIFIED);
    return wanted.length > 0;
  }

  /** For a page that answered 200 before and after, once the guards have seen it. `was`: its marks from before that. */
  review(page: Fetched, was: Pick<CrawlUrl, "soft404" | "rule">): void {
    const { entry, parsed, change } = page;
    const { difference, rewrite } = readingOf(parsed, reader) ?? {};
    const isTrusted = this.#run.features.some((feature) => feature.trusts?.(entry.url));
    const sign = !entry.soft404 && !isTrusted && signOfAbsence(page);
    if (sign) Object.assign(entry, { soft404: true, rule: `a missing page that answers 200: ${sign}` });
    else if (was.soft404 && !difference) Object.assign(entry, was);
    if (!change || !difference) return;
    if (was.soft404 && !entry.soft404) this.#report(change, "added");
    else if (!was.soft404 && (rewrite || entry.soft404)) this.#rewritten.set(entry.key, change);
    if (this.#rewritten.size > MAX_REWRITTEN) this.#rewritten.delete(this.#rewritten.keys().next().value!);
  }

  /** For just before a commit, when each page that the guards have marked since the last is in memory. */
  reportSoft404s(): void {
    for (const [key, change] of this.#rewritten) {
      const entry = this.#run.seen.get(key);
      // An application shows another of its pages for a route that it does not know.
      if (!entry?.soft404 && !(entry?.duplicateOf !== undefined && isHashRoute(entry.url))) continue;
      this.#rewritten.delete(key);
      this.#report(change, "removed");
    }
  }

  #report({ url, at, wasLeftOut }: ChangeRecord, kind: "added" | "removed"): void {
    this.#run.commits.setChange(url, { url, at, kind, wasLeftOut });
  }
}
