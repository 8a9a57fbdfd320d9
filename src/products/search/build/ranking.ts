// PageRank in bounded memory. Pages are numbered and cut into blocks, and only one block's numbers are at hand at a time.

import { LIMITS } from "../../../model/limits.js";
import { unpackLinks } from "../../../model/links.js";
import type { StoreReader } from "../../../model/store.js";
import type { GraphNode, IndexWriter, LinkingPage, Rank } from "../search-index.js";
import { passesRank, revisionsAfter } from "../standing.js";
import { ABSENT, type Tape, TapeMap, Tapes } from "./tapes.js";

/** With this many, the tables and buffers take about 40 MB. */
const PAGES_PER_BLOCK = 2 ** 19;
const DAMPING = 0.85;
/** The mean change of a rank at which it counts as settled. */
const TOLERANCE = 1e-5;
const MAX_ROUNDS = 80;
/** A redirect or a duplicate has the number of its final page, and this added. */
const ALIAS = 0.5;

type Pause = () => Promise<void>;

export interface Graph {
  nodes: AsyncIterable<GraphNode[]>;
  /** Any fingerprint may be named. Of a page that comes twice, the first links count. */
  links: AsyncIterable<LinkingPage[]>;
}

/** Gives the pages' ids in the order of their numbers, and the number for each fingerprint. */
async function numberNodes({ nodes }: Graph, tapes: Tapes, pause: Pause): Promise<[ids: Tape, numbers: TapeMap]> {
  const [ids, pages] = [tapes.one(), tapes.one()];
  let [aliases, unresolved] = [tapes.one(), tapes.one()];
  for await (const batch of nodes) {
    for (const { id, fingerprint, alias } of batch) {
      (alias === null ? ids : aliases).push(alias ?? id);
      (alias === null ? pages : aliases).push(fingerprint);
    }
    await pause();
  }
  const numbers = new TapeMap(tapes, pages.length + aliases.length / 2);
  pages.rewind();
  for (let node = 0; pages.hasMore; node++) numbers.set(pages.next(), node);
  for (let hop = 0; aliases.length > 0 && hop <= LIMITS.redirects; hop++) {
    for (aliases.rewind(); aliases.hasMore; aliases.next()) numbers.ask(aliases.next());
    await numbers.settle(pause);
    for (aliases.rewind(); aliases.hasMore; ) {
      const [target, fingerprint] = [aliases.next(), aliases.next()];
      const node = numbers.answer(target);
      if (node === ABSENT) for (const value of [target, fingerprint]) unresolved.push(value);
      else numbers.set(fingerprint, Math.floor(node) + ALIAS);
    }
    if (unresolved.length === aliases.length) break;
    [aliases, unresolved] = [unresolved, aliases.cut(0)];
  }
  return [ids, numbers];
}

function pushRow(tape: Tape, source: number, targets: Iterable<number>, count: number): void {
  tape.push(source);
  tape.push(count);
  for (const target of targets) tape.push(target);
}

/** For each block, the rows of its pages: a page's number, how many pages it links to, and their numbers. */
async function numberLinks(graph: Graph, numbers: TapeMap, size: number, tapes: Tapes, pause: Pause): Promise<Tape[]> {
  const named = tapes.one();
  for await (const batch of graph.links) {
    for (const { fingerprint, targets } of batch) {
      pushRow(named, fingerprint, targets, targets.length);
      numbers.ask(fingerprint);
      for (const target of targets) numbers.ask(target);
    }
    await pause();
  }
  await numbers.settle(pause);
  const blocks = tapes.forBlocks(size);
  named.rewind();
  for (let row = 1; named.hasMore; row++) {
    const source = numbers.answer(named.next());
    const targets = new Set<number>();
    for (let count = named.next(); count > 0; count--) targets.add(Math.floor(numbers.answer(named.next())));
    targets.delete(ABSENT);
    targets.delete(source);
    if (source !== ABSENT && Number.isInteger(source))
      pushRow(blocks[Math.floor(source / tapes.blockSize)]!, source, targets, targets.size);
    if (row % tapes.blockSize === 0) await pause();
  }
  return blocks;
}

function load(tape: Tape, values: Float64Array): void {
  tape.rewind();
  for (let at = 0; at < values.length; at++) values[at] = tape.next();
}

function save(tape: Tape, values: Float64Array): void {
  tape.cut(0);
  for (let at = 0; at < values.length; at++) tape.push(values[at]!);
}

/** One block of pages. What it gives to another block waits in that one's `inbox`, as pairs of a page and a share. */
interface Block {
  rows: Tape;
  ranks: Tape;
  /** What its pages give one another. */
  sums: Tape;
  inbox: Tape;
  start: number;
  /** All blocks share the memory of these two. */
  before: Float64Array;
  after: Float64Array;
}

/** Passes the block's ranks along its links, and returns how much that was. */
function spread({ rows, ranks, sums, start, before, after }: Block, blocks: Block[]): number {
  const blockSize = blocks[0]!.before.length;
  let passed = 0;
  load(ranks, before);
  after.fill(0);
  for (rows.rewind(); rows.hasMore; ) {
    const source = rows.next() - start;
    const given = DAMPING * before[source]!;
    const count = rows.next();
    const share = given / count;
    // A crawl that is running may have revised the page, which then has a second row.
    before[source] = 0;
    if (count > 0) passed += given;
    for (let left = count; left > 0; left--) {
      const target = rows.next();
      if (target >= start && target - start < after.length) after[target - start]! += share;
      else {
        const { inbox } = blocks[Math.floor(target / blockSize)]!;
        inbox.push(target);
        inbox.push(share);
      }
    }
  }
  save(sums, after);
  return passed;
}

/** Makes the block's new ranks, and returns the sum of their changes. */
function gather({ ranks, sums, inbox, start, before, after }: Block, base: number): number {
  let change = 0;
  load(ranks, before);
  load(sums, after);
  for (inbox.rewind(); inbox.hasMore; ) {
    const target = inbox.next() - start;
    after[target]! += inbox.next();
  }
  inbox.cut(0);
  for (let at = 0; at < after.length; at++) {
    after[at]! += base;
    change += Math.abs(after[at]! - before[at]!);
  }
  save(ranks, after);
  return change;
}

/** PageRank by power iteration, scaled to a mean of 1. The result is read from the tapes. */
async function pageRank(graph: Graph, tapes: Tapes, pause: Pause): Promise<Iterable<Rank>> {
  const [ids, numbers] = await numberNodes(graph, tapes, pause);
  const size = ids.length;
  const [ranks, sums, inboxes] = [tapes.forBlocks(size), tapes.forBlocks(size), tapes.forBlocks(size)];
  const width = Math.min(size, tapes.blockSize);
  const [ones, spare] = [new Float64Array(width).fill(1), new Float64Array(width)];
  const blocks = (await numberLinks(graph, numbers, size, tapes, pause)).map((rows, at): Block => {
    const start = at * width;
    const [before, after] = [ones.subarray(0, size - start), spare.subarray(0, size - start)];
    save(ranks[at]!, before);
    return { rows, ranks: ranks[at]!, sums: sums[at]!, inbox: inboxes[at]!, start, before, after };
  });
  const total = async (work: (block: Block) => number): Promise<number> => {
    let sum = 0;
    for (const block of blocks) sum += await pause().then(() => work(block));
    return sum;
  };
  for (let round = 0, change = size; round < MAX_ROUNDS && change > TOLERANCE * size; round++) {
    const passed = await total((block) => spread(block, blocks));
    // The random jump, with the rank of pages that link nowhere.
    change = await total((block) => gather(block, (size - passed) / size));
  }
  return paired(ids, ranks);
}

function* paired(ids: Tape, ranks: Tape[]): Iterable<Rank> {
  ids.rewind();
  for (const block of ranks) for (block.rewind(); block.hasMore; ) yield [ids.next(), block.next()];
}

async function* linksIn(store: StoreReader): Graph["links"] {
  for await (const batch of revisionsAfter(store, 0)) {
    yield batch.map(({ record: { fingerprint }, visit }) => {
      const links = visit?.links ? unpackLinks(visit.links) : [];
      return { fingerprint, targets: links.filter(({ flags }) => passesRank(flags)).map((link) => link.fingerprint) };
    });
  }
}

/** Ranks a graph, with its files in the folder `scratch` meanwhile, and gives the ranks to `use`. */
export async function rankGraph(
  graph: Graph,
  scratch: string,
  pause: Pause,
  use: (ranks: Iterable<Rank>) => unknown,
  blockSize = PAGES_PER_BLOCK,
): Promise<void> {
  const tapes = new Tapes(scratch, blockSize);
  try {
    await use(await pageRank(graph, tapes, pause));
  } finally {
    tapes.remove();
  }
}

/** Ranks the fetched pages by the links among them. */
export function rankPages(store: StoreReader, index: IndexWriter, scratch: string, pause: Pause): Promise<void> {
  return rankGraph({ nodes: index.nodes(), links: linksIn(store) }, scratch, pause, (ranks) => index.setRanks(ranks));
}
