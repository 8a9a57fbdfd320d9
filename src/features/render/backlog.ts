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

  async queueMisjudged(): Promise<void> {
    for (const [origin, patterns] of this.#misjudged) {
      this.#misjudged.delete(origin);
      await this.#queue({ origin, flags: LinkFlag.Shell }, ({ record }) => patterns.has(patternOf(record.url)));
    }
  }

  async #queue(filter: UrlFilter, isWanted: (page: PageRecord) => boolean): Promise<void> {
    const { store, seen, discovery, commits } = this.#run;
    for await (const pages of store.pages({ ...filter, state: "fetched" })) {
      for (const page of pages) {
        const { record, visit } = page;
        const isUnrendered = !record.auxiliary && visit?.status === 200 && visit.type === "html" && !visit.rendered;
        if (isUnrendered && isWanted(page)) discovery.enqueue(seen.adopt(record));
      }
      await commits.commitIfFull();
    }
  }
}
