import { InputError } from "../../model/errors.js";
import type { Order } from "../../model/order.js";
import type { UrlRecord } from "../../model/records.js";

/** What a user's ordering function is told of a URL. */
export interface Prospect {
  url: string;
  depth: number;
  /** How many fetched pages link to it. */
  inLinks: number;
  /** With a topic: the best relevance among those pages, from 0 to 1. */
  sourceRelevance?: number;
  /** Its `priority` in a sitemap. */
  sitemapPriority?: number;
}

/** Gives a URL's priority; higher goes first. It is asked again whenever another link to the URL is found. */
export type OrderFunction = (prospect: Prospect) => number;

/** The evidence is `[in-links, their best relevance]`. */
export function customOrder(rank: OrderFunction): Order {
  return {
    scoresAll: true,
    spread:
      ({ relevance = -1 }) =>
      (target) => {
        const [inLinks = 0, best = -1] = target.evidence ?? [];
        target.evidence = [inLinks + 1, Math.max(best, relevance)];
      },
    merge: (own, sent) => [own[0]! + sent[0]!, Math.max(own[1]!, sent[1]!)],
    score({ url, depth, evidence, hints }: UrlRecord): number {
      const [inLinks = 0, best = -1] = evidence ?? [];
      const priority = rank({
        url,
        depth,
        inLinks,
        sourceRelevance: best < 0 ? undefined : best,
        sitemapPriority: hints?.priority,
      });
      if (typeof priority !== "number" || Number.isNaN(priority)) {
        throw new InputError(`The order function must return a number, but gave ${priority} for ${url}`);
      }
      return Math.max(-Number.MAX_VALUE, Math.min(priority, Number.MAX_VALUE));
    },
  };
}
