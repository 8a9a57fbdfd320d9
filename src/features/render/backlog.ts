import { Directive } from "../../content/robots/directives.js";
import type { RunContext } from "../../core/context.js";
import { LinkFlag } from "../../model/links.js";
import type { PageRecord, UrlFilter } from "../../model/store.js";
import { patternOf } from "../../url/patterns.js";

const OWED = "owesRendering";

const isUnrendered = ({ visit }: PageRecord): boolean => !visit!.rendered;

/** Queues again the stored pages that should have been rendered. Each method needs the store to be up to date. */
export class Backlog {
  readonly #run: RunContext;
  /** By origin, the patterns that were left alone by mistake. */
  readonly #misjudged = new Map<string, Set<string>>();
  #isOwed = false;

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** A page that looks script-built is stored without having met a browser. */
  noteOwed(): void {
    if (!this.#isOwed) this.#run.commits.saveValue(OWED, true);
    this.#isOwed = true;
  }

  noteMisjudged(origin: string, url: string): void {
    this.#misjudged.set(origin, (this.#misjudged.get(origin) ?? new Set<string>()).add(patternOf(url)));
  }

  queueAll(): Promise<void> {
    return this.#queue({}, isUnrendered);
  }

  /** For new steps, which a page that was rendered without them lacks as well. */
  queueEvenRendered(): Promise<void> {
    return this.#queue({}, () => true);
  }

  queueUnpictured(): Promise<void> {
    return this.#queue({}, ({ visit }) => !visit!.rendered?.screenshot);
  }

  async queueOwed(): Promise<void> {
    const { plan, store, commits } = this.#run;
    const isDue = plan.peers?.role !== "worker" && (await store.value(OWED)) === true;
    await this.#run.makePasses(OWED, isDue, () => this.#queue({ flags: LinkFlag.Shell }, isUnrendered));
    if (isDue) commits.saveValue(OWED, false);
  }

  /** For when `ignoreRobots` has brought in pages that were not worth rendering before. */
  queueNoindex(): Promise<void> {
    return this.#queue(
      { flags: LinkFlag.Shell },
      (page) => isUnrendered(page) && (page.visit!.directives & Directive.NoIndex) !== 0,
    );
  }

  /** Whether search and exports hold a page with these directives. */
  isKept({ directives }: { directives: number }): boolean {
    const { settings, plan } = this.#run;
    return !(directives & (Directive.Listing | (settings.ignoreRobots || plan.wantsNoindex ? 0 : Directive.NoIndex)));
  }

  /** A page is fetched again for this at most once, however often the verdict on its pattern turns. */
  async queueMisjudged(): Promise<void> {
    for (const [origin, patterns] of this.#misjudged) {
      this.#misjudged.delete(origin);
      const wasPassedOver = ({ record, visit }: PageRecord): boolean =>
        !visit!.rendered &&
        !(record.flags & LinkFlag.Tried) &&
        this.isKept(visit!) &&
        patterns.has(patternOf(record.url));
      await this.#queue({ origin, flags: LinkFlag.Shell }, wasPassedOver, LinkFlag.Tried);
    }
  }

  async #queue(filter: UrlFilter, isWanted: (page: PageRecord) => boolean, flags = 0): Promise<void> {
    const { store, seen, discovery, commits } = this.#run;
    for await (const pages of store.pages({ ...filter, state: "fetched" })) {
      for (const page of pages) {
        const { record, visit } = page;
        const isPage = !record.auxiliary && visit?.status === 200 && visit.type === "html";
        if (!isPage || !isWanted(page)) continue;
        const entry = seen.adopt(record);
        entry.flags |= flags;
        discovery.enqueue(entry);
      }
      await commits.commitIfFull();
    }
  }
}
