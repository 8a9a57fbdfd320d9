import { readFileSync } from "node:fs";
import { mix32 } from "../../src/model/hash.js";

export const DAY_MS = 24 * 3600_000;

export interface TracedPage {
  /** Stands for the URL's pattern. */
  group: string;
  bornAt: number;
  /** In order. */
  changesAt: number[];
  /** Per millisecond, where the trace was made from one. */
  rate?: number;
}

export interface Trace {
  name: string;
  pages: TracedPage[];
  start: number;
  end: number;
}

/** Reads rows of `unix_time, document, kind`. A change of the kind `technical` is none of the page's. */
export function readTrace(file: string): Trace {
  const pages = new Map<string, TracedPage>();
  const rows = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split("\t"));
  const events = rows
    .map(([seconds, document = "", kind]) => ({ at: 1000 * Number(seconds), document, kind }))
    .sort((a, b) => a.at - b.at);
  for (const { at, document, kind } of events) {
    if (!pages.has(document)) pages.set(document, { group: document.split("/")[0]!, bornAt: at, changesAt: [] });
    else if (kind === "change") pages.get(document)!.changesAt.push(at);
  }
  return { name: "real", pages: [...pages.values()], start: events[0]!.at, end: events.at(-1)!.at };
}

/** Poisson changes at rates that are log-normal around once in 60 days, from several a day to never. URLs give no hint. */
export function syntheticTrace(size: number, days: number): Trace {
  let state = 1;
  const random = (): number => ((mix32(state++) >>> 0) + 0.5) / 2 ** 32;
  const end = days * DAY_MS;
  const pages = Array.from({ length: size }, (): TracedPage => {
    const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
    const rate = Math.exp(2 * normal) / (60 * DAY_MS);
    const changesAt: number[] = [];
    const wait = (): number => -Math.log(random()) / rate;
    for (let at = wait(); at < end; at += wait()) changesAt.push(at);
    return { group: "", bornAt: 0, changesAt, rate };
  });
  return { name: "synthetic", pages, start: 0, end };
}
