import { Directive } from "../../content/robots/directives.js";
import type { RunContext } from "../../core/context.js";
import { LinkFlag } from "../../model/links.js";
import type { PageRecord, UrlFilter } from "../../model/store.js";
import { patternOf } from "../../url/patterns.js";

const OWED = "owesRendering";

/** Queues again the stored pages that should have been rendered. Each method needs the store to be up to date. */
export class Backlog {
  readonly #run: RunContext;
  /** By origin, the patterns that were left alone by mistake. */
  readonly #misjudged = new Map<string, Set<string>>();

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** A page that looks script-built is stored without having met a browser. */
  noteOwed(): void {
    this.#run.commits.saveValue(OWED, true);
  }

  noteMisjudged(origin: string, url: string): void {
    this.#misjudged.set(origin, (this.#misjudged.get(origin) ?? new Set<string>()).add(patternOf(url)));
  }

  queueAll(): Promise<void> {
    return this.#queue({}, () => true);
  }

  async queueOwed(): Promise<void> {
    if (!(await this.#run.store.value(OWED))) return;
    await this.#queue({ flags: LinkFlag.Shell }, () => true);
    this.#run.commits.saveValue(OWED, false);
  }

  /** For when `ignoreRobots` has brought in pages that were not worth rendering before. */
  queueNoindex(): Promise<void> {
    return this.#queue({ flags: LinkFlag.Shell }, ({ visit }) => (visit!.directives & Directive.NoIndex) !== 0);
  }

  /** Whether search and exports hold a page with these directives. */
  isKept({ directives }: { directives: number }): boolean {
    return !(directives & (Directive.Listing | (this.#run.settings.ignoreRobots ? 0 : Directive.NoIndex)));
  }

  /** A page is fetched again for this at most once, however often the verdict on its pattern turns. */
  async queueMisjudged(): Promise<void> {
    for (const [origin, patterns] of this.#misjudged) {
      this.#misjudged.delete(origin);
      const wasPassedOver = ({ record, visit }: PageRecord): boolean =>
        !(record.flags & LinkFlag.Tried) && this.isKept(visit!) && patterns.has(patternOf(record.url));
      await this.#queue({ origin, flags: LinkFlag.Shell }, wasPassedOver, LinkFlag.Tried);
    }
  }

  async #queue(filter: UrlFilter, isWanted: (page: PageRecord) => boolean, flags = 0): Promise<void> {
    const { store, seen, discovery, commits } = this.#run;
    for await (const pages of store.pages({ ...filter, state: "fetched" })) {
      for (const page of pages) {
        const { record, visit } = page;
        const isUnrendered = !record.auxiliary && visit?.status === 200 && visit.type === "html" && !visit.rendered;
        if (!isUnrendered || !isWanted(page)) continue;
        const entry = seen.adopt(record);
        entry.flags |= flags;
        discovery.enqueue(entry);
      }
      await commits.commitIfFull();
    }
  }
}
