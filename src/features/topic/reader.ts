import { unescape as decodeEscapes } from "node:querystring";
import { decodeHTML } from "entities/decode";
import { type TextSink, Zone } from "../../content/html/text-sink.js";
import type { PageReader } from "../../core/parse/page-reader.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Cues } from "../../model/links.js";
import { LinkFlag } from "../../model/links.js";
import { pathOf } from "../../url/key.js";
import { mergeTerms, stemsOf, type Terms, termsOfExample } from "./terms.js";

/** A word counts half as much as it ever can when it has come up this often. */
const HALF_SATURATION = 1;
/** The same for a measure that tells the very best pages from the good ones. */
const SLOW_HALF_SATURATION = 6;
const WEIGHT_IN_A_LINK = 0.5;
/** How far around a link's tag its context reaches, in bytes of markup. */
const CONTEXT_BYTES = 250;
const ANCHOR_WORDS = 4;
const MAX_TEXT = 1 << 20;

interface Run {
  text: string;
  offset: number;
  inLink: boolean;
}

/** Gathers a page's text outside its boilerplate, to hold it against a topic. */
export class TopicReader implements TextSink {
  readonly #runs: Run[] = [];
  #length = 0;

  text(bytes: Buffer, start: number, end: number, zone: number): void {
    if (zone & Zone.Boilerplate || this.#length > MAX_TEXT) return;
    this.#length += end - start;
    const text = decodeHTML(bytes.toString("utf8", start, Math.min(end, start + MAX_TEXT)));
    this.#runs.push({ text, offset: start, inLink: (zone & Zone.Anchor) !== 0 });
  }

  boundary(): void {
    // Each run is read by itself.
  }

  media(): void {
    // Only words count.
  }

  asExample(title: string): Terms {
    return termsOfExample(title, this.#runs.map(({ text }) => text).join(" "));
  }

  against(terms: Terms, title: string): TopicMatch {
    return new TopicMatch(terms, [{ text: title, offset: -Infinity, inLink: false }, ...this.#runs]);
  }
}

/** How a page and its links match a topic. */
class TopicMatch {
  /** From 0 to 1: the weighted mean over the topic's words of a count that saturates, so that each word matters. */
  readonly relevance: number;
  readonly #terms: Map<string, number>;
  readonly #total: number;
  readonly #similarity: number;
  /** Where the topic's words stand outside links, in order. */
  readonly #hits: { term: string; offset: number }[] = [];
  #nextHit = 0;

  constructor(terms: Terms, runs: readonly Run[]) {
    this.#terms = new Map(Object.entries(terms));
    this.#total = Object.values(terms).reduce((sum, weight) => sum + weight, 0) || 1;
    const counts = new Map<string, number>();
    for (const { text, offset, inLink } of runs) {
      const stems = stemsOf(text);
      for (const [index, term] of stems.entries()) {
        if (!this.#terms.has(term)) continue;
        counts.set(term, (counts.get(term) ?? 0) + (inLink ? WEIGHT_IN_A_LINK : 1));
        if (!inLink) this.#hits.push({ term, offset: offset + (text.length * index) / stems.length });
      }
    }
    this.relevance = this.#saturated(counts, HALF_SATURATION);
    this.#similarity = this.#saturated(counts, SLOW_HALF_SATURATION);
  }

  /** Links must be asked for in the order of their offsets. A URL's last segment counts as part of its anchor. */
  cuesOf(url: string, anchor = "", offset = Infinity): Cues {
    const name = decodeEscapes(/([^/]*?)(\.\w{2,5})?\/?$/.exec(pathOf(url).slice(-200))![1]!);
    const words = [...new Set(stemsOf(`${anchor} ${name}`))];
    const hits = this.#hits;
    while (this.#nextHit < hits.length && hits[this.#nextHit]!.offset < offset - CONTEXT_BYTES) this.#nextHit++;
    const near = new Set<string>();
    for (let at = this.#nextHit; at < hits.length && hits[at]!.offset <= offset + CONTEXT_BYTES; at++)
      near.add(hits[at]!.term);
    return {
      anchor: this.#shareOf(words),
      context: this.#shareOf(near),
      page: this.#similarity,
      words: words.slice(0, ANCHOR_WORDS).map((word) => fingerprintOf(word) >>> 2),
    };
  }

  #saturated(counts: ReadonlyMap<string, number>, half: number): number {
    let sum = 0;
    for (const [term, count] of counts) sum += (this.#terms.get(term)! * count) / (count + half);
    return sum / this.#total;
  }

  #shareOf(distinct: Iterable<string>): number {
    let sum = 0;
    for (const term of distinct) sum += this.#terms.get(term) ?? 0;
    return sum / this.#total;
  }
}

interface Reading {
  relevance?: number;
  /** What a page of `--like` is about. */
  exampleTerms?: Terms;
}

/** Gives a page its relevance, and each of its links their cues. */
export const reader: PageReader<Terms, Reading, TopicReader> = {
  module: "features/topic/reader.js",
  listen: () => new TopicReader(),
  read({ job, body, found, links, utf8, html }, terms, heard = new TopicReader()) {
    if (body.list) {
      const match = heard.against(terms, "");
      for (const link of links.toArray()) link.cues = match.cuesOf(link.url);
    }
    if (!utf8) return {};
    if (!html) heard.text(utf8, 0, utf8.length, 0);
    const exampleTerms = job.flags & LinkFlag.Example ? heard.asExample(found.title ?? "") : undefined;
    const match = heard.against(exampleTerms ? mergeTerms(terms, exampleTerms) : terms, found.title ?? "");
    for (const [index, link] of html?.targets.entries() ?? []) {
      if (!link) continue;
      const cues = match.cuesOf(link.url, html!.page.anchors![index], html!.page.anchorOffsets![index]);
      if (!link.cues || cues.anchor + cues.context > link.cues.anchor + link.cues.context) link.cues = cues;
    }
    return { relevance: match.relevance, exampleTerms };
  },
};
