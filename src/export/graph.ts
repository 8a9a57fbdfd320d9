import { unpackLinks, Via } from "../model/links.js";
import { Lru } from "../model/lru.js";
import type { StoreReader } from "../model/store.js";
import { revisionsAfter } from "../search/feed.js";
import { isEndorsed } from "../search/standing.js";
import { isRelevant, type LeftOut } from "./documents.js";
import { csvLine } from "./escaping.js";
import { jsonLines } from "./rows.js";

export interface Edge {
  source: string;
  target: string;
  kind: "redirect" | "link" | "embed" | "feed" | "listed" | "canonical";
  nofollow: boolean;
}

export const GRAPH_FORMATS = ["csv", "jsonl", "dot"] as const;
export type GraphFormat = (typeof GRAPH_FORMATS)[number];

const URLS_KEPT = 100_000;
const KINDS: [ways: number, kind: Edge["kind"]][] = [
  [Via.Redirect, "redirect"],
  [Via.Link | Via.Forbidden, "link"],
  [Via.Embed, "embed"],
  [Via.Feed, "feed"],
  [Via.Listed, "listed"],
  [Via.Canonical, "canonical"],
];

/** The links of every fetched page, as they are stored: to a redirect, not to where it leads. */
export async function* edgesOf(store: StoreReader, least: number | undefined, leftOut: LeftOut): AsyncIterable<Edge> {
  const known = new Lru<number, string>(URLS_KEPT);
  for await (const batch of revisionsAfter(store, 0)) {
    for (const { record, visit } of batch) {
      if (record.state !== "fetched" || !visit?.links) continue;
      if (!isRelevant(record, least)) {
        leftOut.irrelevant++;
        continue;
      }
      const links = unpackLinks(visit.links);
      const urls = new Map(links.map(({ fingerprint }) => [fingerprint, known.get(fingerprint)]));
      const missing = [...urls.keys()].filter((fingerprint) => urls.get(fingerprint) === undefined);
      for (const { fingerprint, url } of missing.length > 0 ? await store.findByFingerprint(missing) : []) {
        urls.set(fingerprint, url);
        known.set(fingerprint, url);
      }
      for (const { fingerprint, ways } of links) {
        const kind = KINDS.find(([bits]) => ways & bits)?.[1] ?? "link";
        const target = urls.get(fingerprint);
        if (target) yield { source: record.url, target, kind, nofollow: !isEndorsed(ways) };
      }
    }
  }
}

export async function* graphLines(edges: AsyncIterable<Edge>, format: GraphFormat): AsyncIterable<string> {
  if (format === "jsonl") return yield* jsonLines(edges);
  const isDot = format === "dot";
  yield isDot ? "digraph crawl {\n" : csvLine(["source", "target", "kind", "nofollow"]);
  for await (const { source, target, kind, nofollow } of edges) {
    yield isDot
      ? `  ${JSON.stringify(source)} -> ${JSON.stringify(target)} [kind=${kind}, nofollow=${nofollow}];\n`
      : csvLine([source, target, kind, String(nofollow)]);
  }
  if (isDot) yield "}\n";
}
