import { isCodeType } from "../../content/http/media-type.js";
import { Directive } from "../../content/robots/directives.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Answered, Outcome, Prepared } from "../../core/outcome.js";
import { isOnly, type Link, LinkFlag } from "../../model/links.js";
import { documentOf, type UrlRecord, type Verdict } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { urlKey } from "../../url/key.js";
import { Forms } from "./forms.js";
import { Guesses } from "./guesses.js";
import type { FormReport } from "./model.js";
import type { SurfacingParts } from "./parts.js";
import { type Leads, leadsOf } from "./reading/leads.js";

export interface Surfaced {
  /** With `--forms`: the forms of the hosts on which this run met one, or which have been sent a query. */
  forms?: FormReport[];
  /** With `--script-links`: how many guesses this run has tried, and how many of those were something. */
  guesses?: { tried: number; found: number };
}

/** Brings `--script-links` and `--forms` to bear on a run. A run without either does not load it. */
export class Surfacing {
  readonly #parts: SurfacingParts;
  readonly #forms: Forms;
  readonly #guesses: Guesses;
  /** Pages that were read as a form's results, and have turned out to be linked to. Their views are wanted after all. */
  readonly #linked = new Set<string>();

  constructor(parts: SurfacingParts) {
    this.#parts = parts;
    this.#forms = new Forms(parts);
    this.#guesses = new Guesses(parts);
  }

  get surfaced(): Surfaced {
    const { forms, scriptLinks } = this.#parts.settings;
    return { forms: forms ? this.#forms.reports : undefined, guesses: scriptLinks ? this.#guesses.tally : undefined };
  }

  async restore(): Promise<void> {
    if (this.#parts.settings.forms) await this.#forms.restore();
  }

  objection(candidate: Pick<UrlRecord, "origin" | "via" | "flags">): Verdict | undefined {
    return isOnly(candidate.flags, LinkFlag.InCode) ? this.#guesses.objection(candidate) : undefined;
  }

  /** Takes a page's leads, and returns the links to follow in place of its own. Those must not have been met yet. */
  async extend({ entry, parsed }: Answered, links: readonly Link[]): Promise<readonly Link[]> {
    const { leads } = parsed;
    const views = new Set(leads?.views.map(urlKey));
    const kept = links.filter(({ key }) => !views.has(key));
    for (const { key, flags } of kept)
      if (flags & LinkFlag.Link && isOnly(this.#parts.seen.get(key)?.flags ?? 0, LinkFlag.Form)) this.#linked.add(key);
    if (!leads || entry.auxiliary) return links;
    const all = new Map(kept.map((link) => [link.key, link]));
    for (const link of await this.#take(entry, leads, links))
      all.set(link.key, { ...all.get(link.key), ...link, flags: link.flags | (all.get(link.key)?.flags ?? 0) });
    return [...all.values()];
  }

  /** `wasQueued`: the URL had not been fetched before. */
  onOutcome(outcome: Exclude<Outcome, Prepared>, wasQueued: boolean): void {
    const { entry } = outcome;
    this.#forms.onOutcome(entry);
    if (wasQueued && isOnly(entry.flags, LinkFlag.InCode) && (entry.state === "fetched" || entry.state === "failed"))
      this.#guesses.settle(entry, outcome.kind === "answered" ? outcome.response.status : undefined);
  }

  /** The store must be up to date. */
  async advance(): Promise<void> {
    const { store, seen, discovery } = this.#parts;
    for (const key of this.#linked) {
      const page = await store.page(key);
      const leads = page && (await this.#storedLeads(page, LinkFlag.Form));
      const views = leads?.views.map((url) => ({ url, key: urlKey(url), flags: LinkFlag.Link })) ?? [];
      await seen.load([views]);
      if (views.length > 0) discovery.follow(seen.adopt(page!.record), views, undefined);
    }
    this.#linked.clear();
    await this.#forms.advance();
  }

  /** Reads the pages that were fetched before a flag was set. */
  async readStored(): Promise<void> {
    const { store, seen, discovery, commits } = this.#parts;
    for await (const pages of store.pages({ state: "fetched" })) {
      for (const page of pages) {
        const leads = await this.#storedLeads(page, page.record.flags);
        if (!leads) continue;
        const entry = seen.adopt(page.record);
        for (const link of await this.#take(entry, leads, [])) discovery.meet(link, entry.depth + 1, entry);
      }
      await commits.commit();
    }
  }

  async #take(page: CrawlUrl, leads: Leads, links: readonly Link[]): Promise<Link[]> {
    for (const form of leads.forms) await this.#forms.notice(page, form);
    return this.#guesses.linksFrom(page, leads, links);
  }

  async #storedLeads({ record, visit }: PageRecord, flags: number): Promise<Leads | undefined> {
    const { settings, reread } = this.#parts;
    if (record.auxiliary || !visit?.record || visit.status! >= 300) return undefined;
    const { type, mediaType = "", charset, directives } = documentOf(visit);
    const isWanted = type === "html" || (settings.scriptLinks && isCodeType(mediaType));
    if (!isWanted || (directives & Directive.NoFollow && !settings.ignoreRobots)) return undefined;
    const { url, hints } = record;
    const { body: bytes } = await reread(url, documentOf(visit));
    return leadsOf({ url, flags, base: hints?.base, bytes, isHtml: type === "html", mediaType, charset }, settings);
  }
}
