import type { Entry } from "../../frontier/entry.js";
import type { FormReport } from "../../model/forms.js";
import { isOnly, type Link, Via } from "../../model/links.js";
import { documentOf, type UrlRecord, type Verdict } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { isCodeType } from "../../parse/media-type.js";
import { Directive } from "../../robots/directives.js";
import { urlKey } from "../../url/key.js";
import type { Answered, Outcome, Prepared } from "../outcome.js";
import { Forms } from "./forms.js";
import { Guesses } from "./guesses.js";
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

  objection(candidate: Pick<UrlRecord, "origin" | "via" | "ways">): Verdict | undefined {
    return isOnly(candidate.ways, Via.InCode) ? this.#guesses.objection(candidate) : undefined;
  }

  /** Takes a page's leads, and returns the links to follow in place of its own. Those must not have been met yet. */
  async extend({ entry, analysis }: Answered, links: readonly Link[]): Promise<readonly Link[]> {
    const { leads } = analysis;
    const views = new Set(leads?.views.map(urlKey));
    const kept = links.filter(({ key }) => !views.has(key));
    for (const { key, ways } of kept)
      if (ways & Via.Link && isOnly(this.#parts.ledger.get(key)?.ways ?? 0, Via.Form)) this.#linked.add(key);
    if (!leads || entry.auxiliary) return links;
    const all = new Map(kept.map((link) => [link.key, link]));
    for (const link of await this.#take(entry, leads, links))
      all.set(link.key, { ...all.get(link.key), ...link, ways: link.ways | (all.get(link.key)?.ways ?? 0) });
    return [...all.values()];
  }

  /** `wasQueued`: the URL had not been fetched before. */
  onOutcome(outcome: Exclude<Outcome, Prepared>, wasQueued: boolean): void {
    const { entry } = outcome;
    this.#forms.onOutcome(entry);
    if (wasQueued && isOnly(entry.ways, Via.InCode) && (entry.state === "fetched" || entry.state === "failed"))
      this.#guesses.settle(entry, outcome.kind === "answered" ? outcome.response.status : undefined);
  }

  /** The store must be up to date. */
  async advance(): Promise<void> {
    const { store, ledger, discovery } = this.#parts;
    for (const key of this.#linked) {
      const page = await store.page(key);
      const leads = page && (await this.#storedLeads(page, Via.Form));
      const views = leads?.views.map((url) => ({ url, key: urlKey(url), ways: Via.Link })) ?? [];
      await ledger.load([views]);
      if (views.length > 0) discovery.follow(ledger.adopt(page!.record), views, undefined);
    }
    this.#linked.clear();
    await this.#forms.advance();
  }

  /** Reads the pages that were fetched before a flag was set. */
  async readStored(): Promise<void> {
    const { store, ledger, discovery, journal } = this.#parts;
    for await (const pages of store.pages({ state: "fetched" })) {
      for (const page of pages) {
        const leads = await this.#storedLeads(page, page.record.ways);
        if (!leads) continue;
        const entry = ledger.adopt(page.record);
        for (const link of await this.#take(entry, leads, [])) discovery.meet(link, entry.depth + 1, entry);
      }
      await journal.commit();
    }
  }

  async #take(page: Entry, leads: Leads, links: readonly Link[]): Promise<Link[]> {
    for (const form of leads.forms) await this.#forms.notice(page, form);
    return this.#guesses.linksFrom(page, leads, links);
  }

  async #storedLeads({ record, visit }: PageRecord, ways: number): Promise<Leads | undefined> {
    const { settings, reread } = this.#parts;
    if (record.auxiliary || !visit?.record || visit.status! >= 300) return undefined;
    const { type, mediaType = "", charset, directives } = documentOf(visit);
    const isWanted = type === "html" || (settings.scriptLinks && isCodeType(mediaType));
    if (!isWanted || (directives & Directive.NoFollow && !settings.ignoreRobots)) return undefined;
    const { url, hints } = record;
    const { body: bytes } = await reread(url, documentOf(visit));
    return leadsOf({ url, ways, base: hints?.base, bytes, isHtml: type === "html", mediaType, charset }, settings);
  }
}
