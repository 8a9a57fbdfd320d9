import type { IndexWriter } from "../search-index.js";
import type { Readers } from "./readers.js";

const SAMPLE_SIZE = 64;
/** A block is boilerplate if it stands on this share of the sample, and on this many pages at least. */
const LEAST_SHARE = 0.4;
const LEAST_PAGES = 5;
/** A host is sampled again once this share of its pages is new or revised. */
const RESURVEY_SHARE = 0.25;
const HOSTS_AT_ONCE = 16;

function repeatedBlocks(pages: number[][]): number[] {
  const counts = new Map<number, number>();
  for (const block of pages.flat()) counts.set(block, (counts.get(block) ?? 0) + 1);
  const least = Math.max(LEAST_PAGES, LEAST_SHARE * pages.length);
  return [...counts].filter(([, count]) => count >= least).map(([block]) => block);
}

/** Learns what repeats across each host before its pages are read, so that its first page fares like its last. */
export async function surveyHosts(index: IndexWriter, readers: Readers, pause: () => Promise<void>): Promise<void> {
  const survey = async (host: string): Promise<number[]> => {
    const sample = await index.sample(host, SAMPLE_SIZE);
    return sample.length < LEAST_PAGES ? [] : repeatedBlocks(await readers.ask("blocks", sample));
  };
  for (;;) {
    const hosts = await index.hostsToSurvey(RESURVEY_SHARE, HOSTS_AT_ONCE);
    if (hosts.length === 0) return;
    const found = await Promise.all(hosts.map(survey));
    for (const [at, host] of hosts.entries()) await index.setBoilerplate(host, found[at]!);
    await pause();
  }
}
