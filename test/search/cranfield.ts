import { readFileSync } from "node:fs";
import { join } from "node:path";
import { html } from "../support/pages.js";

export interface Judged {
  pages: Record<string, string>;
  queries: { text: string; relevant: Set<string> }[];
}

/** The Cranfield collection as pages by path. Every grade above 0 counts as relevant. */
export function cranfield(folder: string): Judged {
  const read = (name: string): string => readFileSync(join(folder, name), "utf8");
  const records = (name: string): string[] => read(name).split(/^\.I /m).slice(1);
  const field = (record: string, pattern: RegExp): string => pattern.exec(record)![1]!.replace(/[<&]/g, " ");
  const pages = records("cran.all.1400").map((record) => [
    `/${Number.parseInt(record, 10)}`,
    html(field(record, /\.T(.*?)\.A/s), `<main><p>${field(record, /\.W(.*)/s)}</p></main>`),
  ]);
  // The judgements number the queries by their places.
  const queries = records("cran.qry").map((record) => ({
    text: field(record, /\.W(.*)/s).replace(/\W+/g, " "),
    relevant: new Set<string>(),
  }));
  for (const [, query, page] of read("cranqrel").matchAll(/^(\d+) +(\d+) +[1-4]/gm)) {
    queries[Number(query) - 1]!.relevant.add(`/${page}`);
  }
  return { pages: Object.fromEntries(pages), queries };
}

/** The mean nDCG of the first ten hits. */
export async function meanNdcg(queries: Judged["queries"], find: (text: string) => Promise<string[]>): Promise<number> {
  const gain = (hits: boolean[]): number =>
    hits.slice(0, 10).reduce((sum, hit, at) => sum + +hit / Math.log2(at + 2), 0);
  let sum = 0;
  for (const { text, relevant } of queries) {
    sum += gain((await find(text)).map((path) => relevant.has(path))) / gain([...relevant].map(() => true));
  }
  return sum / queries.length;
}
