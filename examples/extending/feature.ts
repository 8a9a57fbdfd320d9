// A feature that counts a crawl's pages by their Server header, over all its runs. To add it, save it as
// src/features/servers/index.ts, and name `servers` in FEATURES in src/api/features.ts.
import { defineFeature } from "../../src/core/feature.js";
import { header } from "../../src/model/fetcher.js";

interface Summary {
  servers: Record<string, number>;
}

export const servers = defineFeature({
  options: {},
  async create({ store }) {
    const counts = new Map(await store.value<[string, number][]>("servers"));
    return {
      onRecord({ entry, response }) {
        const name = header(response, "server")?.match(/^[\w-]{1,20}/)?.[0];
        if (name && entry.counts) counts.set(name, (counts.get(name) ?? 0) + 1);
      },
      // The counts are committed with the pages, so a crash leaves the two in step.
      flush: () => ({ values: { servers: [...counts] } }),
      summary: () => ({ servers: Object.fromEntries(counts) }),
    };
  },
  summarise: (runs: readonly Partial<Summary>[]): Summary => ({ servers: runs.at(-1)?.servers ?? {} }),
  describe: (summary) => ({
    notes: Object.entries(summary.servers).map(([name, pages]) => `${name} served ${pages}.`),
  }),
});
