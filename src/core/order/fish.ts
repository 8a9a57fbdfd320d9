import type { Order } from "../../model/order.js";

const DEPTH = 3;
const WIDTH = 10;
const WIDER_IF_RELEVANT = 1.5;
const RELEVANT = 0.2;

/**
 * Fish search (De Bra and Post, 1994). A relevant page gives its children a new life of `DEPTH` links, and an
 * irrelevant one gives them one less than its own. Its first children score 1 or 0.5, and the others 0.
 * Where the original drops a child without life, this one puts it last. The evidence is `[life, score]`.
 */
export const fish: Order = {
  seed(record) {
    record.evidence = [DEPTH, 1];
  },
  spread({ relevance = 0, evidence }) {
    const isRelevant = relevance >= RELEVANT;
    const life = isRelevant ? DEPTH : (evidence?.[0] ?? DEPTH) - 1;
    let favoured = isRelevant ? WIDER_IF_RELEVANT * WIDTH : WIDTH;
    return (target) => {
      const score = favoured-- <= 0 ? 0 : isRelevant ? 1 : 0.5;
      const [lifeBefore = -Infinity, scoreBefore = 0] = target.evidence ?? [];
      target.evidence = [Math.max(lifeBefore, life), Math.max(scoreBefore, score)];
    };
  },
  priority({ evidence }) {
    const [life = 0, score = 0] = evidence ?? [];
    return life > 0 ? score : life - 1;
  },
};
