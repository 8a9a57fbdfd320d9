import type { CommitBuffer } from "../../core/commit-buffer.js";
import type { Discovery } from "../../core/discovery.js";
import type { SeenSet } from "../../core/seen-set.js";
import { LinkFlag } from "../../model/links.js";
import type { PageRecord, StoreReader, UrlFilter } from "../../model/store.js";
import { patternOf } from "../../url/patterns.js";

export interface BacklogParts {
  store: StoreReader;
  seen: SeenSet;
  commits: CommitBuffer;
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
    this.#parts.commits.saveValue(OWED, true);
  }

  noteMisjudged(origin: string, url: string): void {
    this.#misjudged.set(origin, (this.#misjudged.get(origin) ?? new Set<string>()).add(patternOf(url)));
  }

  queueAll(): Promise<void> {
    return this.#queue({}, () => true);
  }

  async queueOwed(): Promise<void> {
    if (!(await this.#parts.store.value(OWED))) return;
    await this.#queue({ flags: LinkFlag.Shell }, () => true);
    this.#parts.commits.saveValue(OWED, false);
  }

  async queueMisjudged(): Promise<void> {
    for (const [origin, patterns] of this.#misjudged) {
      this.#misjudged.delete(origin);
      await this.#queue({ origin, flags: LinkFlag.Shell }, ({ record }) => patterns.has(patternOf(record.url)));
    }
  }

  async #queue(filter: UrlFilter, isWanted: (page: PageRecord) => boolean): Promise<void> {
    const { store, seen, discovery, commits } = this.#parts;
    for await (const pages of store.pages({ ...filter, state: "fetched" })) {
      for (const page of pages) {
        const { record, visit } = page;
        const isUnrendered = !record.auxiliary && visit?.status === 200 && visit.type === "html" && !visit.rendered;
        if (isUnrendered && isWanted(page)) discovery.enqueue(seen.adopt(record));
      }
      if (commits.isFull) await commits.commit();
    }
  }
}
