import type { StoreReader } from "../model/store.js";
import type { IndexReader, IndexState } from "./search-index.js";

/** Ranking reads the whole graph, so unless it is asked for it waits until this share of the pages has changed. */
const RERANK_SHARE = 0.1;

export function isRankingDue({ ranked, revisedSinceRanking }: IndexState, exact: boolean): boolean {
  return revisedSinceRanking > (exact ? 0 : RERANK_SHARE * ranked);
}

export interface Freshness {
  /** The pages whose latest state is not in the index yet. */
  behind: number;
  hasWork: boolean;
  /** The crawl lacks revisions that the index has seen, as when it was restored from a backup. */
  isForeign: boolean;
}

export async function freshnessOf(index: IndexReader, store: StoreReader, exactRanks: boolean): Promise<Freshness> {
  const state = await index.state();
  const unseen = await store.countRevisions(state.watermark);
  const isForeign = unseen === 0 && state.watermark > 0 && (await store.countRevisions(state.watermark - 1)) === 0;
  const behind = unseen + state.unread;
  const hasWork = behind > 0 || isForeign || state.unlabelled || isRankingDue(state, exactRanks);
  return { behind, hasWork, isForeign };
}
