import { isCodeType } from "../../content/http/media-type.js";
import { Directive } from "../../content/robots/directives.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Feature, RecordResult } from "../../core/feature.js";
import type { Fetched, UrlOutcome } from "../../core/outcome.js";
import { addReader, readingOf } from "../../core/parse/page-reader.js";
import type { ParseJob } from "../../core/parse/parser.js";
import { isOnly, type Link, LinkFlag } from "../../model/links.js";
import { documentOf } from "../../model/records.js";
import type { PageRecord } from "../../model/store.js";
import { urlKey } from "../../url/key.js";
import type { Rule } from "../../url/rules.js";
import { Forms } from "./forms.js";
import { Guesses } from "./guesses.js";
import type { FormSettings } from "./index.js";
import { type Leads, leadsOf, reader } from "./reading/leads.js";
import type { FormsSummary } from "./summary.js";

/** Brings `--script-links` and `--forms` to bear on a run. A run without either does not load it. */
export class DeepWeb implements Feature<Partial<FormsSummary>> {
  readonly rules: Rule[];
  readonly #run: RunContext;
  readonly #settings: FormSettings;
  readonly #forms: Forms;
  readonly #guesses: Guesses;
  /** Pages that were read as a form's results, and have turned out to be linked to. Their views are wanted after all. */
  readonly #linked = new Set<string>();

  constructor(run: RunContext, settings: FormSettings, leftovers: Rule) {
    this.#run = run;
    this.#settings = settings;
    this.#forms = new Forms(run, settings.formBudget);
    this.#guesses = new Guesses(run);
    this.rules = [
      leftovers,
      (candidate) => (isOnly(candidate.flags, LinkFlag.InCode) ? this.#guesses.objection(candidate) : undefined),
    ];
  }

  async start(): Promise<void> {
    const { scriptLinks, forms } = this.#settings;
    await this.#run.whenChanged("surfacedBy", [scriptLinks, forms], () => this.#readStored());
    if (forms) await this.#forms.restore();
  }

  beforeParse({ flags, hints }: CrawlUrl, job: ParseJob): undefined {
    const { scriptLinks, forms } = this.#settings;
    if (scriptLinks) job.code = flags & LinkFlag.Script ? "any" : "typed";
    if (job.response.status < 300) addReader(job, reader, { scriptLinks, forms, base: hints?.base });
  }

  async onLinks({ entry, parsed }: Fetched, links: readonly Link[]): Promise<readonly Link[]> {
    if (parsed.location) return links;
    const leads = readingOf(parsed, reader);
    const views = new Set(leads?.views.map(urlKey));
    const kept = links.filter(({ key }) => !views.has(key));
    for (const { key, flags } of kept)
      if (flags & LinkFlag.Link && isOnly(this.#run.seen.get(key)?.flags ?? 0, LinkFlag.Form)) this.#linked.add(key);
    if (!leads || entry.auxiliary) return links;
    const all = new Map(kept.map((link) => [link.key, link]));
    for (const link of await this.#take(entry, leads, links))
      all.set(link.key, { ...all.get(link.key), ...link, flags: link.flags | (all.get(link.key)?.flags ?? 0) });
    return [...all.values()];
  }

  afterRecord(outcome: UrlOutcome, { wasQueued }: RecordResult): void {
    const { entry } = outcome;
    this.#forms.onOutcome(entry);
    if (wasQueued && isOnly(entry.flags, LinkFlag.InCode) && (entry.state === "fetched" || entry.state === "failed"))
      this.#guesses.settle(entry, outcome.kind === "fetched" ? outcome.response.status : undefined);
  }

  async afterCommit(): Promise<void> {
    const { store, seen, discovery } = this.#run;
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

  summary(): Partial<FormsSummary> {
    const { forms, scriptLinks } = this.#settings;
    return { forms: forms ? this.#forms.reports : undefined, guesses: scriptLinks ? this.#guesses.tally : undefined };
  }

  /** Reads the pages that were fetched before a flag was set. */
  async #readStored(): Promise<void> {
    const { store, seen, discovery, commits } = this.#run;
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
    const settings = this.#settings;
    if (record.auxiliary || !visit?.record || visit.status! >= 300) return undefined;
    const { type, mediaType = "", charset, directives } = documentOf(visit);
    const isWanted = type === "html" || (settings.scriptLinks && isCodeType(mediaType));
    if (!isWanted || (directives & Directive.NoFollow && !settings.ignoreRobots)) return undefined;
    const { url, hints } = record;
    const { body: bytes } = await this.#run.plan.reread(url, documentOf(visit));
    return leadsOf({ url, flags, base: hints?.base, bytes, isHtml: type === "html", mediaType, charset }, settings);
  }
}
