import type { Ledger } from "../../frontier/ledger.js";
import { patternOf } from "../../guards/patterns.js";
import { Via } from "../../model/links.js";
import type { PageRecord, StoreReader, UrlFilter } from "../../model/store.js";
import type { Discovery } from "../discovery.js";
import type { Journal } from "../journal.js";

export interface BacklogParts {
  store: StoreReader;
  ledger: Ledger;
  journal: Journal;
  discovery: Discovery;
}

const OWED = "owesRendering";

/** Queues again the stored pages that should have been rendered. Each method needs the store to be up to date. */
export class Backlog {
  readonly #parts: BacklogParts;
  /** By origin, the patterns that were left alone by mistake. */
  readonly #misjudged = new Map<string, Set<string>>();

  constructor(parts: BacklogParts) {
    this.#parts = parts;
  }

  /** A page that looks script-built is stored without having met a browser. */
  noteOwed(): void {
    this.#parts.journal.saveValue(OWED, true);
  }

  noteMisjudged(origin: string, url: string): void {
    this.#misjudged.set(origin, (this.#misjudged.get(origin) ?? new Set<string>()).add(patternOf(url)));
  }

  queueAll(): Promise<void> {
    return this.#queue({}, () => true);
  }

  async queueOwed(): Promise<void> {
    if (!(await this.#parts.store.value(OWED))) return;
    await this.#queue({ ways: Via.Shell }, () => true);
    this.#parts.journal.saveValue(OWED, false);
  }

  async queueMisjudged(): Promise<void> {
    for (const [origin, patterns] of this.#misjudged) {
      this.#misjudged.delete(origin);
      await this.#queue({ origin, ways: Via.Shell }, ({ record }) => patterns.has(patternOf(record.url)));
    }
  }

  async #queue(filter: UrlFilter, isWanted: (page: PageRecord) => boolean): Promise<void> {
    const { store, ledger, discovery, journal } = this.#parts;
    for await (const pages of store.pages({ ...filter, state: "fetched" })) {
      for (const page of pages) {
        const { record, visit } = page;
        const isUnrendered = !record.auxiliary && visit?.status === 200 && visit.type === "html" && !visit.rendered;
        if (isUnrendered && isWanted(page)) discovery.enqueue(ledger.adopt(record));
      }
      if (journal.isFull) await journal.commit();
    }
  }
}
