import type { OrderFactory } from "../../model/order.js";
import { band } from "../../model/order.js";

// The classic orders for a crawl with a topic.

/**
 * Naive best-first search (Menczer, Pant and Srinivasan, 2004): a link takes its page's similarity to the topic.
 * The evidence is `[the best such similarity]`.
 */
export const bestFirst: OrderFactory = () => ({
  needsTopic: true,
  spread:
    ({ relevance = 0 }) =>
    (target) => {
      target.evidence = [Math.max(target.evidence?.[0] ?? 0, relevance)];
    },
  score: ({ evidence }) => band(2 * Math.log2((evidence?.[0] ?? 0) + 1e-3)),
});

const DEPTH = 3;
const WIDTH = 10;
const WIDER_IF_RELEVANT = 1.5;
const RELEVANT = 0.2;

/**
 * Fish search (De Bra and Post, 1994). A relevant page gives its children a new life of `DEPTH` links, and an
 * irrelevant one gives them one less than its own. Its first children score 1 or 0.5, and the others 0.
 * Where the original drops a child without life, this one puts it last. The evidence is `[life, score]`.
 */
export const fish: OrderFactory = () => ({
  needsTopic: true,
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
  score({ evidence }) {
    const [life = 0, score = 0] = evidence ?? [];
    return life > 0 ? score : life - 1;
  },
});

const DECAY = 0.5;
/** The anchor's share against its context, and that of what is inherited against both. */
const ANCHOR_SHARE = 0.8;
const INHERITED_SHARE = 0.7;

/**
 * Shark search (Hersovici and others, 1998). A child inherits a decayed share of its parent's similarity, or of what
 * an irrelevant parent inherited, and adds the relevance of its anchor and of the text around that.
 * The evidence is `[inherited, potential]`, the best of each over all parents.
 */
export const shark: OrderFactory = () => ({
  needsTopic: true,
  spread({ evidence }, links) {
    // Not the page's relevance, which saturates soon: a maximum over parents needs the very best ones to stand out.
    const similarity = links.find(({ cues }) => cues)?.cues?.page ?? 0;
    const inherited = DECAY * (similarity > 0 ? similarity : (evidence?.[0] ?? 0));
    return (target, { cues }) => {
      const anchor = cues?.anchor ?? 0;
      const context = anchor > 0 ? 1 : (cues?.context ?? 0);
      const neighbourhood = ANCHOR_SHARE * anchor + (1 - ANCHOR_SHARE) * context;
      const potential = INHERITED_SHARE * inherited + (1 - INHERITED_SHARE) * neighbourhood;
      const [inheritedBefore = 0, potentialBefore = 0] = target.evidence ?? [];
      target.evidence = [Math.max(inheritedBefore, inherited), Math.max(potentialBefore, potential)];
    };
  },
  score: ({ evidence }) => band(2 * Math.log2((evidence?.[1] ?? 0) + 1e-4)),
});
