// What a page varies from one fetch to the next: a token, a trail of visited pages, a quote of the moment.
// Two looks in a row show where that stands, and edits in those places are taken out of the comparison.

import { fingerprintOf } from "../../model/hash.js";
import { looksGenerated, mayBeToken, withoutTokens } from "./noise.js";
import type { Anchor } from "./substance.js";
import { piecesOf, wordsOf } from "./word-diff.js";

/** A version's main content as it is compared: without its clocks, and with each link's key in place of its URL. */
export interface Look {
  keys: string[];
  links: Anchor[];
}

/** What is known of a page beyond the two versions. */
export interface Hindsight {
  /** Of a fetch just before the later version. */
  firstLook?: Look;
  /** Hashes of the places that have changed at every fetch so far. */
  restless?: readonly number[];
  /** There can be no second look, so whatever looks like a token is taken for one. */
  guesses?: boolean;
}

export interface Steady {
  /** Each line keeps its place, and is empty if nothing of it is left. */
  before: Look;
  after: Look;
  /** The places of the tokens and trails that were taken out. */
  restless: number[];
  /** Set if all that still differs is tokens, or those and links. */
  onlyIn?: "tokens" | "links";
}

/** Longer texts are compared as they are. */
const MAX_CHARACTERS = 1_000_000;
const MAX_PLACES = 64;
/** Two random passages have a few words in common by chance. */
const CHANCE_WORDS = 2;
/** A label such as "Recently viewed" comes and goes with its list. */
const LABEL_WORDS = 4;
/** One random passage may be so many times as long as two others. */
const LENGTH_SPREAD = 3;

const bare = (word: string): string => word.replace(/[^\p{L}\p{N}]/gu, "");
const spelling = (word: string): string => bare(word) || word.trim();

class Words {
  readonly all: string[] = [];
  /** The line of each. */
  readonly lines: number[] = [];
  readonly dropped = new Set<number>();
  readonly #look: Look;
  readonly #linked: Set<string>;

  constructor(look: Look) {
    this.#look = look;
    this.#linked = new Set(["", ...look.links.flatMap(({ text }) => wordsOf([text]).map(bare))]);
    for (const [line, key] of look.keys.entries()) {
      for (const word of wordsOf([key])) {
        this.all.push(word.trimEnd());
        this.lines.push(line);
      }
    }
  }

  /** Whether there is a word here that is neither punctuation nor in the text of a link. */
  isOwn(at: number): boolean {
    return !this.#linked.has(bare(this.all[at]!));
  }

  countOwn([from, to]: Range): number {
    return this.all.slice(from, to).filter((_, at) => this.isOwn(from + at)).length;
  }

  lineAround(at: number): Range {
    const line = this.lines[at]!;
    return [this.lines.indexOf(line), this.lines.lastIndexOf(line) + 1];
  }

  /** Names each place by the two steady words before it, and by how many tokens and like pairs have come before. */
  get places(): string[] {
    const counts = new Map<string, number>();
    const places = [""];
    let [pair, tokens] = ["", 0];
    for (const [at, word] of this.all.entries()) {
      if (this.isOwn(at) && mayBeToken(word)) tokens++;
      else if (this.isOwn(at)) {
        [pair, tokens] = [`${pair.split(" ").at(-1)} ${word}`, 0];
        counts.set(pair, (counts.get(pair) ?? 0) + 1);
      }
      places.push(`${pair} ${counts.get(pair)} ${tokens}`);
    }
    return places;
  }

  drop([from, to]: Range): void {
    for (let at = from; at < to; at++) this.dropped.add(at);
  }

  get keysLeft(): string[] {
    const lines = this.#look.keys.map((): string[] => []);
    for (const [at, word] of this.all.entries()) if (!this.dropped.has(at)) lines[this.lines[at]!]!.push(word);
    return lines.map((words) => words.join(" "));
  }
}

type Range = [from: number, to: number];

interface Edit {
  kind: "token" | "links" | "text";
  removed: Range;
  added: Range;
}

const sizeOf = ([from, to]: Range): number => to - from;

function editsOf(before: Words, after: Words): Edit[] {
  const edits: Edit[] = [];
  const add = (removed: Range, added: Range): void => {
    const [old, fresh] = [before.all.slice(...removed), after.all.slice(...added)];
    const isToken = (word: string, at: number): boolean => mayBeToken(word) || mayBeToken(fresh[at]!);
    const hasToken = old.length === fresh.length && old.some(isToken);
    if (!hasToken || old.length === 1) {
      const isLinks = before.countOwn(removed) + after.countOwn(added) === 0;
      edits.push({ kind: hasToken ? "token" : isLinks ? "links" : "text", removed, added });
      return;
    }
    // A token must not take the word beside it along.
    for (const [at, word] of old.entries())
      if (word !== fresh[at]) add([removed[0] + at, removed[0] + at + 1], [added[0] + at, added[0] + at + 1]);
  };
  let [from, to, removed, added] = [0, 0, 0, 0];
  for (const { value, ...piece } of [...piecesOf(before.all, after.all), { value: [] }]) {
    if (piece.removed) removed += value.length;
    else if (piece.added) added += value.length;
    else {
      if (removed + added > 0) add([from, from + removed], [to, to + added]);
      [from, to] = [from + removed + value.length, to + added + value.length];
      removed = added = 0;
    }
  }
  return edits;
}

/** A part of the later version that differed a moment before, and how many words of its own it may have held earlier. */
interface Place {
  range: Range;
  room: number;
}

function restlessPlaces(first: Words, second: Words): Place[] {
  const edits: Edit[] = [];
  for (const edit of editsOf(first, second)) {
    const last = edits.at(-1);
    if (last?.kind === "text" && edit.kind === "text" && edit.added[0] - last.added[1] <= CHANCE_WORDS)
      [last.removed[1], last.added[1]] = [edit.removed[1], edit.added[1]];
    else edits.push(edit);
  }
  return edits.map(({ kind, removed, added }) => {
    const own = Math.max(first.countOwn(removed), second.countOwn(added));
    const isList = kind !== "token" && 2 * own < Math.max(sizeOf(removed), sizeOf(added));
    if (isList) return { range: listAround(second, added), room: own };
    if (own <= 1) return { range: added, room: 1 };
    const [from, to] = sizeOf(added) > 0 ? [second.lineAround(added[0])[0], second.lineAround(added[1] - 1)[1]] : added;
    return { range: 2 * sizeOf(added) > to - from ? [from, to] : added, room: LENGTH_SPREAD * own };
  });
}

/** Some of a trail's links are the same on both looks. */
function listAround(words: Words, range: Range): Range {
  let [from, to] = range;
  while (from > 0 && !words.isOwn(from - 1)) from--;
  while (to < words.all.length && !words.isOwn(to)) to++;
  const [label] = from > 0 ? words.lineAround(from - 1) : [0];
  return [from - label <= LABEL_WORDS ? label : from, to];
}

const plainUrlOf = (url: string): string => url.replace(/[^/?&=;]+/g, (part) => (mayBeToken(part) ? "" : part));

/** Equal for a link whose token has been renewed, or whose target has been drawn anew under the same words. */
function placeOf({ url, text }: Anchor): number {
  const plain = plainUrlOf(url);
  return fingerprintOf(plain === url ? text : `${text} ${plain}`) | 0;
}

function lackedBy(other: Look, { links }: Look): Anchor[] {
  const known = new Set(other.links.map(({ url }) => url));
  return links.filter(({ url }) => !known.has(url));
}

/** Two versions without what differs at every fetch. */
export function steadyParts(old: Look, fresh: Look, { firstLook, restless: known = [], guesses }: Hindsight): Steady {
  if ([old, fresh].some(({ keys }) => keys.join().length > MAX_CHARACTERS))
    return { before: old, after: fresh, restless: [] };
  const [before, after] = [new Words(old), new Words(fresh)];
  const moving = firstLook ? restlessPlaces(new Words(firstLook), after) : [];
  const { places } = after;
  const restless = new Set<number>();
  const edited = new Set<string>();
  const kindsLeft = new Set<Edit["kind"]>();
  for (const { kind, removed, added } of editsOf(before, after)) {
    const place = fingerprintOf(kind + places[added[0]]) | 0;
    const holds = ({ range, room }: Place): boolean =>
      range[0] <= added[0] && added[1] <= range[1] && before.countOwn(removed) <= room;
    const isGuessed = guesses && kind === "token" && looksGenerated(`${before.all[removed[0]]} ${after.all[added[0]]}`);
    if (moving.some(holds) || known.includes(place) || isGuessed) {
      before.drop(removed);
      after.drop(added);
      if (kind !== "text") restless.add(place);
    } else {
      kindsLeft.add(kind);
      for (const word of [...before.all.slice(...removed), ...after.all.slice(...added)]) edited.add(spelling(word));
    }
  }

  const [gone, come] = [lackedBy(fresh, old), lackedBy(old, fresh)];
  const drawnAnew = new Set(firstLook && lackedBy(firstLook, fresh).map(placeOf));
  const [placesGone, placesCome] = [new Set(gone.map(placeOf)), new Set(come.map(placeOf))];
  const passing = new Set<Anchor>();
  for (const [links, words] of [[gone, before] as const, [come, after] as const]) {
    const dropped = new Set([...words.dropped].map((at) => spelling(words.all[at]!)));
    for (const link of links) {
      const place = placeOf(link);
      const isReplaced = placesGone.has(place) && placesCome.has(place);
      const isToken = isReplaced && plainUrlOf(link.url) !== link.url;
      const isGuessed = guesses && withoutTokens(link.url) !== link.url;
      const isRenewed = (isReplaced && drawnAnew.has(place)) || (isToken && (isGuessed || known.includes(place)));
      if (isRenewed && isToken) restless.add(place);
      const text = wordsOf([link.text]).map(spelling);
      const wentWithItsText =
        !isReplaced && text.some((word) => dropped.has(word)) && !text.every((word) => edited.has(word));
      if (isRenewed || wentWithItsText) passing.add(link);
      else kindsLeft.add(isToken ? "token" : "links");
    }
  }
  const rest = ({ links }: Look, words: Words): Look => ({
    keys: words.keysLeft,
    links: links.filter((link) => !passing.has(link)),
  });
  return {
    before: rest(old, before),
    after: rest(fresh, after),
    restless: [...restless].slice(0, MAX_PLACES),
    onlyIn: kindsLeft.has("text") ? undefined : kindsLeft.has("links") ? "links" : "tokens",
  };
}
