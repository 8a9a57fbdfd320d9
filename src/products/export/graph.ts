import { LinkFlag, type StoredLink, unpackLinks } from "../../model/links.js";
import { choice } from "../../model/option-values.js";
import type { StoreReader } from "../../model/store.js";
import { isEndorsed, revisionsAfter } from "../search/standing.js";
import { checkIsCsv, csvLines, jsonLines, type Row } from "./escaping.js";
import { DOCUMENT_OPTIONS, defineFormat, SPREADSHEET } from "./format.js";
import type { ExportJob } from "./job.js";
import { writeLines } from "./output.js";

interface Edge {
  source: string;
  target: string;
  kind: "redirect" | "link" | "embed" | "feed" | "listed" | "canonical";
  nofollow: boolean;
}

export const GRAPH_FORMATS = ["csv", "jsonl", "dot"] as const;
export type GraphFormat = (typeof GRAPH_FORMATS)[number];

const LINKS_PER_LOOKUP = 2000;
const KINDS: [flags: number, kind: Edge["kind"]][] = [
  [LinkFlag.Redirect, "redirect"],
  [LinkFlag.Link | LinkFlag.Forbidden, "link"],
  [LinkFlag.Embed, "embed"],
  [LinkFlag.Feed, "feed"],
  [LinkFlag.Listed, "listed"],
  [LinkFlag.Canonical, "canonical"],
];

interface Linking {
  source: string;
  links: StoredLink[];
}

/** One lookup for many pages, which then share their menus and one ordered pass over the store's index. */
async function edgesFrom(store: StoreReader, pages: readonly Linking[]): Promise<Edge[]> {
  const wanted = new Set(pages.flatMap(({ links }) => links.map(({ fingerprint }) => fingerprint)));
  const urls = new Map((await store.findByFingerprint([...wanted])).map(({ fingerprint, url }) => [fingerprint, url]));
  return pages.flatMap(({ source, links }) =>
    links.flatMap(({ fingerprint, flags }) => {
      const kind = KINDS.find(([bits]) => flags & bits)?.[1] ?? "link";
      const target = urls.get(fingerprint);
      return target ? { source, target, kind, nofollow: !isEndorsed(flags) } : [];
    }),
  );
}

/** The links of every fetched page, as they are stored: to a redirect, not to where it leads. */
async function* edgesOf({ store, isRelevant }: ExportJob): AsyncIterable<Edge> {
  let [pages, count]: [Linking[], number] = [[], 0];
  for await (const batch of revisionsAfter(store, 0)) {
    for (const { record, visit } of batch) {
      if (record.state !== "fetched" || !visit?.links || !isRelevant(record)) continue;
      const links = unpackLinks(visit.links);
      pages.push({ source: record.url, links });
      count += links.length;
      if (count < LINKS_PER_LOOKUP) continue;
      yield* await edgesFrom(store, pages);
      [pages, count] = [[], 0];
    }
  }
  yield* await edgesFrom(store, pages);
}

async function* dotLines(edges: AsyncIterable<Edge>): AsyncIterable<string> {
  yield "digraph crawl {\n";
  for await (const { source, target, kind, nofollow } of edges)
    yield `  ${JSON.stringify(source)} -> ${JSON.stringify(target)} [kind=${kind}, nofollow=${nofollow}];\n`;
  yield "}\n";
}

async function* rowsOf(edges: AsyncIterable<Edge>): AsyncIterable<Row> {
  yield ["source", "target", "kind", "nofollow"];
  for await (const { source, target, kind, nofollow } of edges) yield [source, target, kind, String(nofollow)];
}

/** One flag serves two exports, so they declare it alike. */
export const FORMAT = {
  parse: choice(GRAPH_FORMATS),
  takes: "name",
  help: "records, graph: csv or jsonl; graph: also dot (default: csv)",
};

const OPTIONS = {
  minRelevance: DOCUMENT_OPTIONS.minRelevance,
  /** For `records` and `graph`; `csv` by default. */
  format: FORMAT,
  spreadsheet: SPREADSHEET,
};

export const graph = defineFormat({
  name: "graph",
  title: "a link graph",
  help: "a row for each link",
  options: OPTIONS,
  fileName: ({ format = "csv" }) => `graph.${format}`,
  asJson: { format: "jsonl" },
  reads: "database",
  unit: "link",
  write(job, { format = "csv" }) {
    checkIsCsv(format, job);
    const edges = job.counted(edgesOf(job));
    const lines = {
      csv: () => csvLines(rowsOf(edges), job),
      jsonl: () => jsonLines(edges),
      dot: () => dotLines(edges),
    };
    return writeLines(job.out, lines[format]());
  },
});
