import { Directive } from "../../content/robots/directives.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import { fingerprintOf } from "../../model/hash.js";
import { Lru } from "../../model/lru.js";
import type { VisitRecord } from "../../model/records.js";
import { targetOf, urlKey } from "../../url/key.js";
import { unlessLost } from "../../warc/damage.js";
import type { Statement } from "./comparison.js";
import type { Fingerprints, Marked } from "./fingerprints.js";
import type { Sketch } from "./sketch.js";
import { canonicalMark, digestMark, similarity, unpackSketch } from "./sketch.js";

/** A fetched page, as far as telling copies needs it. */
export interface Likeness {
  fingerprint: number;
  origin: string;
  url: string;
  digest: string | undefined;
  title: string | undefined;
  sketch: Sketch | undefined;
  isIndexable: boolean;
  /** When it came to say what it says. A revisit that finds no change leaves this as it is. */
  since: number;
}

/** A page that has just been fetched. */
export interface Arrival extends Likeness {
  entry: CrawlUrl;
  digest: string;
  bands: number[];
  /** Where to look for pages like it. They must be loaded before it is judged. */
  marks: number[];
  productive: boolean;
}

/** Pages this alike are near copies. Both are kept, unless a comparison shows that one adds nothing. */
const NEAR = 0.85;
/** Enough where one page names the other as canonical, and to take one page for another version of the other. */
const AKIN = 0.6;
/** A copy of a copy lasts only until its pair has been compared, or the workers of a cluster have read their messages. */
const MAX_CHAIN_LENGTH = 8;

export function likenessOf({ entry, visit }: Marked): Likeness {
  const { fingerprint, origin, url } = entry;
  return {
    fingerprint,
    origin,
    url,
    digest: visit?.rendered?.digest ?? visit?.digest,
    title: visit?.title,
    sketch: visit?.sketch && unpackSketch(visit.sketch),
    isIndexable: !((visit?.directives ?? 0) & Directive.NoIndex),
    since: (visit?.record?.url === url ? visit.record.at : visit?.fetchedAt) ?? 0,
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

const defersTo = (page: Likeness, other: Likeness): boolean => page.sketch?.canonical === other.fingerprint;

/** Whether two pages are alike enough to be compared. */
function isNear(a: Likeness, b: Likeness): boolean {
  if (a.digest === b.digest) return true;
  if (!a.sketch || !b.sketch) return false;
  const share = similarity(a.sketch, b.sketch);
  if (defersTo(a, b) || defersTo(b, a)) return share >= AKIN || (!a.sketch.bins && !b.sketch.bins);
  // What two pages of a host share may be a theme that is not known yet.
  return share === 1 || (share >= NEAR && (a.origin !== b.origin || (a.sketch.themeFree && b.sketch.themeFree)));
}

/** Negative if `a` is the better original: indexable, canonical, at the plainer address, or else the first. */
function byOriginality(a: Likeness, b: Likeness): number {
  const marksOf = (page: Likeness, other: Likeness): number[] => [
    Number(!page.isIndexable),
    Number(defersTo(page, other)),
    Number(page.sketch?.canonical !== undefined),
    targetOf(page.url).split(/[?&;]/).length,
    // Addresses on two sites say nothing of which has reprinted the other.
    page.origin === other.origin ? page.url.length : 0,
    page.origin === other.origin ? Number(page.url > other.url) : 0,
    page.since,
    page.fingerprint,
  ];
  const [own, others] = [marksOf(a, b), marksOf(b, a)];
  return own.map((mark, at) => mark - others[at]!).find(Boolean) ?? 0;
}

/** Equal, but for a site's name or a word like "Print" set off before or after. Two sites each have their own name. */
function titlesAgree(a: Likeness, b: Likeness): boolean {
  const partsOf = ({ title = "" }: Likeness): string[] =>
    title
      .toLowerCase()
      .split(/\s[|–—·•-]\s|:\s|\s?[()[\]]\s?/)
      .filter(Boolean);
  const [shorter, longer] = [partsOf(a), partsOf(b)].sort((x, y) => x.length - y.length) as [string[], string[]];
  if (a.origin !== b.origin && shorter.length > 1) shorter.pop();
  return a.title === b.title || (shorter.length > 0 && shorter.every((part) => longer.includes(part)));
}

/**
 * Finds copies, and keeps `duplicateOf` pointing at originals. The index proposes pairs, and after the next commit
 * both pages are read from the archive. Until then, and after a crash, a page counts as one of its own.
 */
export class Duplicates {
  readonly #run: RunContext;
  readonly #marks: Fingerprints;
  readonly #isExempt: (url: string) => boolean;
  /** Fingerprints: the later page, and the one that it may be a copy of. */
  #pairs: [number, number][] = [];
  /** Former copies, which the index does not hold. */
  readonly #released: CrawlUrl[] = [];
  #read = new Lru<number, Statement | undefined>(0);
  /** Keys of pages that have stopped being originals, or turned out to be soft 404s. Their copies must follow. */
  readonly #demoted = new Set<string>();
  /** Keys of originals that have changed or gone, whose copies may be copies no longer. */
  readonly #doubted = new Set<string>();

  constructor(run: RunContext, marks: Fingerprints, isExempt: (url: string) => boolean) {
    this.#run = run;
    this.#marks = marks;
    this.#isExempt = isExempt;
  }

  get hasWork(): boolean {
    return this.#pairs.length + this.#demoted.size + this.#doubted.size > 0;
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
      if (sketch?.themeFree && page.sketch?.themeFree && similarity(sketch, page.sketch) >= AKIN)
        return earlier.entry.url;
    }
    return undefined;
  }

  /** Proposes a page's pairs, and enters it in the index. The same bytes need no reading. */
  judge(page: Arrival, visit: VisitRecord): void {
    const { entry, sketch } = page;
    for (const earlier of new Set(page.marks.map((mark) => this.#marks.get(mark)))) {
      if (!earlier || earlier.entry === entry || !isGood(earlier) || entry.duplicateOf !== undefined) continue;
      const other = likenessOf(earlier);
      if (this.#isExempt(entry.url) || !isNear(page, other)) continue;
      const isPlain = page.digest === other.digest && earlier.entry.duplicateOf === undefined;
      if (isPlain && byOriginality(other, page) < 0) this.#mark(entry, earlier.entry, "the same bytes");
      else this.propose(page.fingerprint, other.fingerprint);
      // The index knows only the latest of several pages that are alike.
      const { similarTo } = earlier.entry;
      if (similarTo) this.propose(page.fingerprint, fingerprintOf(urlKey(similarTo)));
    }
    const marks = visit.revisit && entry.duplicateOf !== undefined ? [] : [digestMark(page.digest)];
    if (entry.duplicateOf === undefined) marks.push(...contentMarks(sketch, page.bands));
    if (entry.duplicateOf === undefined && sketch?.canonical !== undefined) marks.push(canonicalMark(sketch.canonical));
    this.#marks.set(marks, { entry, visit });
  }

  propose(page: number, other: number): void {
    this.#pairs.push([page, other]);
  }

  demote(entry: CrawlUrl): void {
    this.#demoted.add(entry.key);
  }

  /** A page has other content now, or none. What was said of it, and of its copies, must be decided anew. */
  forget(entry: CrawlUrl): void {
    if (entry.duplicateOf === undefined) this.#doubted.add(entry.key);
    entry.duplicateOf = entry.similarTo = undefined;
  }

  /** Takes a copy for a page of its own, unless a new comparison with its original says otherwise. */
  release(copy: CrawlUrl): void {
    this.propose(copy.fingerprint, copy.duplicateOf!);
    this.#released.push(copy);
    this.#run.seen.touch(Object.assign(copy, { duplicateOf: undefined, rule: copy.soft404 ? copy.rule : undefined }));
  }

  /** The store must be up to date. */
  async settle(): Promise<void> {
    await this.#eachCopyOf(this.#doubted, (_, copy, first) => {
      if (copy.state !== "fetched") return;
      this.release(copy);
      if (this.#run.plan.isReplay) copy.wasCopy = true;
      if (copy !== first) this.propose(copy.fingerprint, first.fingerprint);
    });
    const marked: CrawlUrl[] = [];
    this.#read = new Lru(8);
    // Reading a page may add a pair.
    for (const pair of this.#pairs) {
      const [page, other] = [await this.#originalOf(pair[0]), await this.#originalOf(pair[1])];
      if (!page || !other || page.entry === other.entry || !isGood(page) || !isGood(other)) continue;
      await this.#compare(page, other);
      marked.push(page.entry, other.entry);
    }
    this.#pairs = [];
    // The store does not hold what was just decided, so a page may now be the copy of one that has been demoted since.
    for (const copy of marked.filter(({ duplicateOf }) => duplicateOf !== undefined))
      copy.duplicateOf = (await this.#originalOf(copy.fingerprint))?.entry.fingerprint;
    for (const { fingerprint, duplicateOf } of this.#released.splice(0)) {
      const heir = duplicateOf === undefined ? await this.#originalOf(fingerprint) : undefined;
      const { digest, sketch } = heir ? likenessOf(heir) : {};
      if (digest) this.#marks.set([digestMark(digest), ...contentMarks(sketch, [])], heir!);
    }
    await this.#eachCopyOf(this.#demoted, (former, copy) => {
      const original = former.duplicateOf ?? former.fingerprint;
      copy.duplicateOf = original === copy.fingerprint ? undefined : original;
      copy.soft404 ||= former.soft404 && copy.state === "fetched";
      this.#run.seen.touch(copy);
    });
  }

  async #compare(page: Marked, other: Marked): Promise<void> {
    const [first, second] = [page, other].sort((a, b) => byOriginality(likenessOf(a), likenessOf(b))) as [
      Marked,
      Marked,
    ];
    const [a, b] = [likenessOf(first), likenessOf(second)];
    const mark = (copy: Marked, original: Marked, evidence: string): void => {
      if (this.#isExempt(copy.entry.url)) return;
      this.#mark(copy.entry, original.entry, evidence);
      this.demote(copy.entry);
    };
    if (a.digest === b.digest) return mark(second, first, "the same bytes");
    if (!isNear(a, b)) return;
    if (titlesAgree(a, b) && first.visit!.type === second.visit!.type) {
      const { saysNoMore, showsNoMore, addsALine } = await import("./comparison.js");
      const [better, worse] = [await this.#statementOf(first), await this.#statementOf(second)];
      const isReprint = a.origin !== b.origin;
      if (better && worse && saysNoMore(worse, better) && (isReprint || showsNoMore(worse, better))) {
        if (saysNoMore(better, worse)) return mark(second, first, "the same main content");
        if (defersTo(b, a)) return mark(second, first, "a part of its canonical page");
      }
      if (better && worse && isReprint && addsALine(worse, better))
        return mark(second, first, "a reprint with a line added");
      if (better && worse && isReprint && b.isIndexable && !defersTo(b, a) && addsALine(better, worse))
        return mark(first, second, "a reprint with a line added");
    }
    const own = this.#run.isForeign(second.entry.origin) ? undefined : second.entry;
    if (!own || own.similarTo || !a.isIndexable || !a.sketch?.bins || this.#isExempt(own.url)) return;
    own.similarTo = first.entry.similarTo ?? a.url;
    if (own.similarTo === own.url) own.similarTo = undefined;
    this.#run.seen.touch(own);
  }

  /** Many pages may have one sketch and still differ, so each that is read enters the index by all that it says. */
  async #statementOf(page: Marked): Promise<Statement | undefined> {
    const { entry, visit } = page;
    if (this.#read.get(entry.fingerprint)) return this.#read.get(entry.fingerprint);
    const statement = await (await import("./comparison.js"))
      .statementOf(this.#run, entry.url, visit!)
      .catch(unlessLost);
    if (!statement) return undefined;
    this.#read.set(entry.fingerprint, statement);
    const mark = fingerprintOf(
      JSON.stringify([visit!.title, statement.lines, statement.targets, [...statement.figures]]),
    );
    await this.#marks.loadVisited([mark]);
    const earlier = this.#marks.get(mark);
    if (earlier?.entry === entry) return statement;
    if (earlier) this.propose(entry.fingerprint, earlier.entry.fingerprint);
    this.#marks.set([mark], page);
    return statement;
  }

  async #originalOf(fingerprint: number, steps = 0): Promise<Marked | undefined> {
    const { store, seen } = this.#run;
    const [record] = await store.findByFingerprint([fingerprint]);
    const entry = record && seen.adopt(record);
    if (!entry || steps > MAX_CHAIN_LENGTH) return undefined;
    if (entry.duplicateOf !== undefined) return this.#originalOf(entry.duplicateOf, steps + 1);
    return { entry, visit: (await store.page(entry.key))?.visit };
  }

  /** Empties the set. `first` is the first copy of the same page. */
  async #eachCopyOf(
    keys: Set<string>,
    visit: (former: CrawlUrl, copy: CrawlUrl, first: CrawlUrl) => void,
  ): Promise<void> {
    const { store, seen } = this.#run;
    const all = [...keys].map((key) => ({ key }));
    keys.clear();
    await seen.load([all]);
    for (const former of all.map(({ key }) => seen.get(key)!)) {
      let first: CrawlUrl | undefined;
      for await (const pages of store.pages({ duplicateOf: former.fingerprint })) {
        for (const copy of pages.map(({ record }) => seen.adopt(record))) {
          if (copy.duplicateOf !== former.fingerprint) continue;
          if (copy.state === "fetched") first ??= copy;
          visit(former, copy, first ?? copy);
        }
      }
    }
  }

  #mark(copy: CrawlUrl, original: CrawlUrl, evidence: string): void {
    copy.duplicateOf = original.fingerprint;
    copy.similarTo = undefined;
    copy.soft404 ||= original.soft404;
    if (!copy.soft404 || original.soft404) copy.rule = `a copy: ${evidence}`;
    this.#run.seen.touch(copy);
  }
}
