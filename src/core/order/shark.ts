import { band, type Order } from "../../model/order.js";

const DECAY = 0.5;
/** The anchor's share against its context, and that of what is inherited against both. */
const ANCHOR_SHARE = 0.8;
const INHERITED_SHARE = 0.7;

/**
 * Shark search (Hersovici and others, 1998). A child inherits a decayed share of its parent's similarity, or of what
 * an irrelevant parent inherited, and adds the relevance of its anchor and of the text around that.
 * The evidence is `[inherited, potential]`, the best of each over all parents.
 */
export const shark: Order = {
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
  priority: ({ evidence }) => band(2 * Math.log2((evidence?.[1] ?? 0) + 1e-4)),
};
