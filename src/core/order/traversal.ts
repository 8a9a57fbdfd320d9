import type { OrderFactory } from "../../model/order.js";
import type { UrlRecord } from "../../model/records.js";

/**
 * Within one depth, a redirect is followed at once, while its cookies are fresh, and a sitemap from an
 * index waits until the pages of the sitemaps before it are done.
 */
function nudge({ chain, hints }: UrlRecord): number {
  return (chain ? 0.25 : 0) - (hints?.nesting ? 0.25 : 0);
}

export const bfs: OrderFactory = () => ({ scoresAll: true, score: (record) => nudge(record) - record.depth });

export const dfs: OrderFactory = () => ({ scoresAll: true, score: (record) => nudge(record) + record.depth });
