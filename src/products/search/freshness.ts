import { REVISION_RANGES, type RevisionRange, type StoreReader } from "../../model/store.js";
import { type IndexReader, type IndexState, Part } from "./search-index.js";

/** Ranking reads the whole graph, so unless it is asked for it waits until this share of the pages has changed. */
const RERANK_SHARE = 0.1;

export function isRankingDue({ parts, ranked, revisedSinceRanking }: IndexState, exact: boolean): boolean {
  return (parts & Part.Ranks) !== 0 && revisedSinceRanking > (exact ? 0 : RERANK_SHARE * ranked);
}

export interface Freshness {
  /** The pages whose latest state is not in the index yet. */
  behind: number;
  hasWork: boolean;
  /** The crawl lacks revisions that the index has seen, as when it was restored from a backup. */
  isForeign: boolean;
}

/** Whether a revision is of this crawl's own past. */
export async function hasIssued(store: StoreReader, revision: number): Promise<boolean> {
  if (revision === 0) return true;
  const ranges = (await store.value<RevisionRange[]>(REVISION_RANGES)) ?? [[0]];
  const isInRange = ranges.some(([after, last = Infinity]) => revision > after && revision <= last);
  return isInRange && (await store.revisions(revision - 1, 1)).length > 0;
}

export async function freshnessOf(
  index: IndexReader,
  store: StoreReader,
  needs: number,
  exactRanks = false,
): Promise<Freshness> {
  const state = await index.state(needs);
  const isForeign = !(await hasIssued(store, state.watermark));
  const behind = isForeign
    ? await store.countRevisions(0)
    : (await store.countRevisions(state.watermark)) + state.pending;
  const outdated = (state.unlabelled ? Part.Anchors : 0) | (state.linked < state.watermark ? Part.Links : 0);
  const hasWork = behind > 0 || isForeign || (state.parts & outdated) !== 0 || isRankingDue(state, exactRanks);
  return { behind, hasWork, isForeign };
}
