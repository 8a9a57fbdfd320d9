import { band, type Order } from "../../model/order.js";

/**
 * Naive best-first search (Menczer, Pant and Srinivasan, 2004): a link takes its page's similarity to the topic.
 * The evidence is `[the best such similarity]`.
 */
export const bestFirst: Order = {
  spread:
    ({ relevance = 0 }) =>
    (target) => {
      target.evidence = [Math.max(target.evidence?.[0] ?? 0, relevance)];
    },
  priority: ({ evidence }) => band(2 * Math.log2((evidence?.[0] ?? 0) + 1e-3)),
};
