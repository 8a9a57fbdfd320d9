import type { OrderFactory } from "../../model/order.js";
import { band } from "../../model/order.js";

/**
 * On-line Page Importance Computation (Abiteboul, Preda and Cobena, 2003). Each seed starts with cash, a fetched
 * page splits its cash among its links, and the richest page is next. The evidence is `[cash]`.
 */
export const opic: OrderFactory = () => ({
  seed(record, share) {
    record.evidence = [share];
  },
  spread(page, links) {
    const part = (page.evidence?.[0] ?? 0) / links.length;
    return (target) => {
      target.evidence = [(target.evidence?.[0] ?? 0) + part];
    };
  },
  merge: (own, sent) => [own[0]! + sent[0]!],
  score: ({ evidence }) => band(Math.log2((evidence?.[0] ?? 0) + Number.MIN_VALUE)),
});
