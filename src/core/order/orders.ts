import { LinkFlag } from "../../model/links.js";
import { band, type Order } from "../../model/order.js";
import type { OrderName } from "../../model/settings.js";
import { AutoOrder } from "./auto.js";
import { bestFirst } from "./best-first.js";
import { fish } from "./fish.js";
import { opic } from "./opic.js";
import { PartialPageRank } from "./pagerank.js";
import { shark } from "./shark.js";
import { breadthFirst, depthFirst } from "./traversal.js";

/** Above any score. */
export const AT_ONCE = 1000;

/**
 * Scores say nothing of URLs that no page links to. Seeds go first, by their weight; then come the hops of
 * redirects, while their cookies are fresh, and a site's own sitemaps.
 */
function scored(order: Order): Order {
  return {
    sharesByTrust: order.sharesByTrust,
    spread: order.spread?.bind(order),
    merge: order.merge?.bind(order),
    review: order.review?.bind(order),
    seed(record, share) {
      order.seed?.(record, share);
      if (share !== (record.hints?.share ?? 1)) record.hints = { ...record.hints, share };
    },
    priority(record) {
      if (record.flags & LinkFlag.Seed) return 2 * AT_ONCE + band(Math.log2((record.hints?.share ?? 1) + 1e-9));
      return record.chain || (record.auxiliary && !record.hints?.nesting) ? AT_ONCE : order.priority(record);
    },
  };
}

export function orderNamed(name: OrderName, hasTopic: boolean): Order {
  const orders: Record<OrderName, () => Order> = {
    auto: () => scored(new AutoOrder(hasTopic)),
    bfs: () => breadthFirst,
    dfs: () => depthFirst,
    opic: () => scored(opic),
    pagerank: () => scored(new PartialPageRank()),
    "best-first": () => scored(bestFirst),
    fish: () => scored(fish),
    shark: () => scored(shark),
  };
  return orders[name]();
}
