import type { CrawlUrl } from "../../core/crawl-url.js";
import type { SeenSet } from "../../core/seen-set.js";
import type { VisitRecord } from "../../model/records.js";
import type { StoreReader } from "../../model/store.js";
import { nameOf } from "../../url/patterns.js";
import type { Fingerprints, Marked } from "./fingerprints.js";
import { canonicalMark, digestMark, type Sketch, similarity, unpackSketch } from "./sketch.js";

/** A fetched page, as far as telling copies needs it. */
export interface Likeness {
  fingerprint: number;
  origin: string;
  url: string;
  digest: string | undefined;
  title: string | undefined;
  sketch: Sketch | undefined;
}

const NEAR = 0.85;
/** Where one page names the other as canonical, the text need only bear that out. */
const NEAR_IF_CANONICAL = 0.6;
/** For pages of one host whose titles differ, which are mostly two subjects written up from one template. */
const NEAR_DESPITE_TITLE = 0.96;
const SIZE_DESPITE_TITLE = 150;

/**
 * Confirms that a page found through the index is a copy of an earlier one, and says by what.
 * `productive` is whether the new page brought its host anything new.
 */
export function copyEvidence(page: Likeness, earlier: Likeness, productive: boolean): string | undefined {
  if (page.digest === earlier.digest) return "the same bytes";
  const [a, b] = [page.sketch, earlier.sketch];
  if (!a || !b) return undefined;
  if (a.textHash !== undefined && a.textHash === b.textHash) return "the same text";
  const share = similarity(a, b);
  const evidence = `${Math.round(100 * share)}% the same text`;
  if (a.canonical === earlier.fingerprint || b.canonical === page.fingerprint) {
    if (share >= NEAR_IF_CANONICAL) return `${evidence}, and rel=canonical`;
    return !a.bins && !b.bins && page.title && page.title === earlier.title
      ? "the same title, and rel=canonical"
      : undefined;
  }
  if (share < NEAR) return undefined;
  const size = Math.min(a.size, b.size);
  const sameHost = page.origin === earlier.origin;
  // What the two share may be a theme that is not known yet.
  if (sameHost && productive && !(a.themeFree && b.themeFree)) return undefined;
  if (titlesAgree(page.title, earlier.title)) return evidence;
  if (sameHost && subjectOf(page) && subjectOf(earlier) && subjectOf(page) !== subjectOf(earlier)) return undefined;
  return size >= SIZE_DESPITE_TITLE && (!sameHost || share >= NEAR_DESPITE_TITLE) ? evidence : undefined;
}

/** The name that a page has both in its URL and in its title. Two such names are two subjects, however alike their texts. */
function subjectOf({ url, title = "" }: Likeness): string | undefined {
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, "");
  const name = letters(nameOf(url).replace(/\.\w+$/, ""));
  return name.length >= 4 && letters(title).includes(name) ? name : undefined;
}

/** Equal, or one is the other with a site's name or a word like "Print" set off before or after it. */
function titlesAgree(a = "", b = ""): boolean {
  const partsOf = (title: string): string[] =>
    title
      .toLowerCase()
      .split(/\s[|–—·•-]\s|:\s|\s?[()[\]]\s?/)
      .filter(Boolean);
  const [shorter, longer] = [partsOf(a), partsOf(b)].sort((x, y) => x.length - y.length);
  return a === b || (shorter!.length > 0 && shorter!.every((part) => longer!.includes(part)));
}

/** Enough to take one page for another version of the other, though not for its copy. */
const TWIN_SIMILARITY = 0.6;
/** A copy of a copy lasts only until the workers of a cluster have read each other's messages. */
const LONGEST_CHAIN = 8;

/** A page that has just been fetched. */
export interface Arrival extends Likeness {
  entry: CrawlUrl;
  digest: string;
  bands: number[];
  /** Where to look for pages like it. They must be loaded before it is judged. */
  marks: number[];
  productive: boolean;
}

export function likenessOf({ entry, visit }: Marked): Likeness {
  const { fingerprint, origin, url } = entry;
  return {
    fingerprint,
    origin,
    url,
    digest: visit?.rendered?.digest ?? visit?.digest,
    title: visit?.title,
    sketch: visit?.sketch && unpackSketch(visit.sketch),
  };
}

export function isGood({ entry, visit }: Marked): boolean {
  return entry.state === "fetched" && visit?.status === 200;
}

function contentMarks(sketch: Sketch | undefined, bands: number[]): number[] {
  return sketch?.textHash === undefined ? bands : [sketch.textHash, ...bands];
}

/** Most telling first. */
export function marksToSeek(
  fingerprint: number,
  digest: string,
  sketch: Sketch | undefined,
  bands: number[],
): number[] {
  const marks = sketch?.canonical === undefined ? [] : [sketch.canonical];
  marks.push(digestMark(digest), ...contentMarks(sketch, bands), canonicalMark(fingerprint));
  return marks;
}

/** Finds the page that a new one is a copy of, and keeps `duplicateOf` pointing at originals. */
export class Originals {
  readonly #store: StoreReader;
  readonly #seen: SeenSet;
  readonly #marks: Fingerprints;
  /** Keys of pages that have stopped being originals, or turned out to be soft 404s. Their copies must follow. */
  readonly #demoted = new Set<string>();

  /** Keys of originals that have changed or gone, whose copies may be copies no longer. */
  readonly #doubted = new Set<string>();

  constructor(store: StoreReader, seen: SeenSet, marks: Fingerprints) {
    this.#store = store;
    this.#seen = seen;
    this.#marks = marks;
  }

  /** An archived visit with the same payload, among those with the same document. */
  samePayload(digest: string, documentDigest: string): Marked | undefined {
    const earlier = this.#marks.get(digestMark(documentDigest));
    return earlier?.visit?.digest === digest && earlier.visit.record ? earlier : undefined;
  }

  /** The URL of a page of the same origin that says much the same. It must be asked before `judge`. */
  twinOf(page: Arrival): string | undefined {
    for (const mark of page.marks) {
      const earlier = this.#marks.get(mark);
      if (!earlier || earlier.entry === page.entry || earlier.entry.origin !== page.origin || !isGood(earlier))
        continue;
      const { digest, sketch } = likenessOf(earlier);
      if (digest === page.digest) return earlier.entry.url;
      // Until a theme is known, it makes any two short pages alike.
      if (sketch?.themeFree && page.sketch?.themeFree && similarity(sketch, page.sketch) >= TWIN_SIMILARITY)
        return earlier.entry.url;
    }
    return undefined;
  }

  /** Marks the page as a copy if it is one, and enters it in the index. */
  judge(page: Arrival, visit: VisitRecord, exempt: boolean): void {
    const { entry, sketch } = page;
    for (const earlier of exempt ? [] : new Set(page.marks.map((mark) => this.#marks.get(mark)))) {
      if (!earlier || earlier.entry === entry || !isGood(earlier)) continue;
      const other = likenessOf(earlier);
      const evidence = copyEvidence(page, other, page.productive);
      const original = earlier.entry.duplicateOf ?? other.fingerprint;
      if (!evidence || original === entry.fingerprint) continue;
      if (other.sketch?.canonical === entry.fingerprint && sketch?.canonical === undefined) {
        this.#mark(earlier.entry, entry.fingerprint, evidence);
        this.demote(earlier.entry);
      } else if (entry.duplicateOf === undefined) {
        this.#mark(entry, original, evidence);
        entry.soft404 ||= earlier.entry.soft404;
      }
    }
    const marks = visit.revisit && entry.duplicateOf !== undefined ? [] : [digestMark(page.digest)];
    if (entry.duplicateOf === undefined) marks.push(...contentMarks(sketch, page.bands));
    if (entry.duplicateOf === undefined && sketch?.canonical !== undefined) marks.push(canonicalMark(sketch.canonical));
    this.#marks.set(marks, { entry, visit });
  }

  /** Loads these pages and all that they are copies of. What it returns gives a page's original as it is then. */
  async originalsOf(fingerprints: readonly number[]): Promise<(fingerprint: number) => Marked | undefined> {
    const stepFrom = (fingerprint: number): number | undefined => this.#marks.get(fingerprint)?.entry.duplicateOf;
    for (let wanted = fingerprints, step = 0; wanted.length > 0 && step <= LONGEST_CHAIN; step++) {
      await this.#marks.load(wanted);
      wanted = wanted.flatMap((fingerprint) => stepFrom(fingerprint) ?? []);
    }
    return (fingerprint) => {
      let end = fingerprint;
      for (let step = 0; step < LONGEST_CHAIN; step++) end = stepFrom(end) ?? end;
      return this.#marks.get(end);
    };
  }

  /** For a page that was stored without knowing of its rival. The canonical or first one is the original. */
  judgeLate(page: Marked, rival: Marked): void {
    if (![page, rival].every((each) => isGood(each) && each.entry.duplicateOf === undefined)) return;
    const defers = (one: Marked, other: Marked): number =>
      likenessOf(one).sketch?.canonical === other.entry.fingerprint ? 1 : 0;
    const [original, copy] = [page, rival].sort(
      (a, b) =>
        defers(a, b) - defers(b, a) ||
        a.visit!.fetchedAt - b.visit!.fetchedAt ||
        a.entry.fingerprint - b.entry.fingerprint,
    ) as [Marked, Marked];
    const evidence = copyEvidence(likenessOf(copy), likenessOf(original), true);
    if (!evidence || copy.entry === original.entry) return;
    this.#mark(copy.entry, original.entry.fingerprint, evidence);
    this.demote(copy.entry);
  }

  demote(entry: CrawlUrl): void {
    this.#demoted.add(entry.key);
  }

  /** The store must be up to date. */
  async followDemoted(): Promise<void> {
    const keys = [...this.#demoted];
    this.#demoted.clear();
    await this.#seen.load([keys.map((key) => ({ key }))]);
    for (const former of keys.map((key) => this.#seen.get(key)!)) {
      for await (const pages of this.#store.pages({ duplicateOf: former.fingerprint })) {
        for (const copy of pages.map(({ record }) => this.#seen.adopt(record))) {
          const original = former.duplicateOf ?? former.fingerprint;
          copy.duplicateOf = original === copy.fingerprint ? undefined : original;
          copy.soft404 ||= former.soft404 && copy.state === "fetched";
          this.#seen.touch(copy);
        }
      }
    }
  }

  doubt(entry: CrawlUrl): void {
    this.#doubted.add(entry.key);
  }

  /** Of the copies that no longer match their original, the first becomes the original of the others. */
  async checkDoubted(): Promise<void> {
    const keys = [...this.#doubted];
    this.#doubted.clear();
    for (const key of keys) {
      const { record, visit } = (await this.#store.page(key))!;
      const former = { entry: this.#seen.adopt(record), visit };
      let heir: Marked | undefined;
      for await (const pages of this.#store.pages({ duplicateOf: record.fingerprint, state: "fetched" })) {
        for (const page of pages) {
          const copy = { entry: this.#seen.adopt(page.record), visit: page.visit };
          const matches = (original: Marked): boolean =>
            copyEvidence(likenessOf(copy), likenessOf(original), false) !== undefined;
          if (isGood(former) && matches(former)) continue;
          copy.entry.duplicateOf = heir && matches(heir) ? heir.entry.fingerprint : undefined;
          this.#seen.touch(copy.entry);
          if (copy.entry.duplicateOf !== undefined) continue;
          copy.entry.rule = undefined;
          heir ??= copy;
          this.#marks.set([digestMark(likenessOf(copy).digest!), ...contentMarks(likenessOf(copy).sketch, [])], copy);
        }
      }
    }
  }

  #mark(copy: CrawlUrl, original: number, evidence: string): void {
    copy.duplicateOf = original;
    copy.rule = `a copy: ${evidence}`;
    this.#seen.touch(copy);
  }
}
