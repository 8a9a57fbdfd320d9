import type { CrawlUrl } from "../../core/crawl-url.js";
import { fingerprintOf } from "../../model/hash.js";
import { type Link, LinkFlag } from "../../model/links.js";
import type { VisitRecord } from "../../model/records.js";
import { isGood, likenessOf } from "./duplicates.js";
import type { Examined } from "./examine.js";
import type { Fingerprints } from "./fingerprints.js";
import type { PartEvidence } from "./lessons.js";
import { similarity } from "./sketch.js";
import type { Part } from "./url-parts.js";
import { mayHaveParts, partsOf } from "./url-parts.js";

/** On so many different pages a part must have made no difference. A short value may be a page number or a language. */
const PROOFS_FOR_A_TOKEN = 3;
const PROOFS_OTHERWISE = 8;
/** A page can change by itself between two fetches, so a token survives one counterexample in so many pairs. */
const PAIRS_PER_SLIP = 10;
const MAX_RULES = 256;

/** Which parts of one host's URLs never change the content, learned from pairs of URLs that differ in that part alone. */
export class IdleParts {
  /** A part that was taken for idle has turned out to matter. */
  revoked = false;
  readonly #evidence: Record<string, PartEvidence>;
  #any: boolean;

  constructor(evidence: Record<string, PartEvidence>) {
    this.#evidence = evidence;
    this.#any = Object.values(evidence).some(({ pages }) => pages.length >= PROOFS_FOR_A_TOKEN);
  }

  get knowsAny(): boolean {
    return this.#any;
  }

  isIdle(part: Part): boolean {
    const evidence = this.#evidence[part.rule];
    if (!evidence) return false;
    const { pages, same, different } = evidence;
    if (part.isToken) return pages.length >= PROOFS_FOR_A_TOKEN && different * PAIRS_PER_SLIP <= same;
    return pages.length >= PROOFS_OTHERWISE && different === 0;
  }

  observe(part: Part, same: boolean): void {
    const wasIdle = this.isIdle(part);
    if (!this.#evidence[part.rule] && Object.keys(this.#evidence).length >= MAX_RULES) return;
    const evidence = this.#evidence[part.rule] ?? { pages: [], same: 0, different: 0, spared: 0 };
    this.#evidence[part.rule] = evidence;
    const page = fingerprintOf(part.without) | 0;
    if (!same) evidence.different++;
    else {
      evidence.same++;
      if (evidence.pages.length < PROOFS_OTHERWISE && !evidence.pages.includes(page)) evidence.pages.push(page);
    }
    this.#any ||= this.isIdle(part);
    this.revoked ||= wasIdle && !this.isIdle(part);
  }

  /** The evidence for skipping a URL with this idle part, or undefined now and then, to put the rule to the test. */
  excuse(part: Part): string | undefined {
    const evidence = this.#evidence[part.rule]!;
    const spared = ++evidence.spared;
    const isTest = part.isToken ? spared >= 16 && Number.isInteger(Math.log2(spared)) : spared % 10 === 0;
    return isTest
      ? undefined
      : `${part.rule} made no difference in ${evidence.same} of ${evidence.same + evidence.different} pairs of pages`;
  }
}

/** A page may show its session and the time, so with a token it need only be alike and say nothing new. */
const ALIKE_BUT_FOR_A_TOKEN = 0.6;

/** Learns which URLs are only other spellings of a known page, and tells those before they are fetched. */
export class IgnoredParameters {
  readonly #marks: Fingerprints;

  constructor(marks: Fingerprints) {
    this.#marks = marks;
  }

  isDoubtful(entry: CrawlUrl, idle: IdleParts): boolean {
    if (!idle.knowsAny || entry.flags & LinkFlag.Seed || entry.chain || !mayHaveParts(entry.key)) return false;
    return partsOf(entry.key).some((part) => idle.isIdle(part));
  }

  /** The first spelling to come claims the page. Later ones are skipped, unless that one came to nothing. */
  async screen(entry: CrawlUrl, idle: IdleParts): Promise<{ rule: string; evidence: string } | undefined> {
    const parts = partsOf(entry.key).filter((part) => idle.isIdle(part));
    const marks = parts.map(({ without }) => fingerprintOf(without));
    await this.#marks.load(marks);
    entry.screened = true;
    const index = marks.findIndex((mark) => {
      const first = this.#marks.get(mark);
      return first && first.entry !== entry && (first.entry.inQueue || isGood(first));
    });
    if (index < 0) this.#marks.set(marks, { entry, visit: undefined });
    const evidence = index < 0 ? undefined : idle.excuse(parts[index]!);
    if (!evidence) return undefined;
    const first = this.#marks.get(marks[index]!)!.entry;
    entry.screened = false;
    entry.duplicateOf = first.duplicateOf ?? first.fingerprint;
    return { rule: parts[index]!.rule, evidence };
  }

  /** Compares a page with those whose URL differs from its own in one part. `unknown` are its links to new URLs. */
  compare(page: Examined, visit: VisitRecord, unknown: readonly Link[], idle: IdleParts): void {
    const { entry, sketch } = page;
    for (const part of page.parts) {
      const mark = fingerprintOf(part.without);
      const earlier = this.#marks.get(mark);
      if (!earlier || earlier.entry === entry || !isGood(earlier)) {
        this.#marks.set([mark], { entry, visit });
        continue;
      }
      const other = likenessOf(earlier);
      const isEqual = other.digest === page.digest || (sketch?.textHash ?? -1) === other.sketch?.textHash;
      const isAlike = sketch && other.sketch && similarity(sketch, other.sketch) >= ALIKE_BUT_FOR_A_TOKEN;
      const same = isEqual || (part.isToken && isAlike === true && !page.productive && (page.newFacts?.own ?? 0) <= 0);
      // Where only one of the two was rendered, a difference that is no news may be the browser's doing.
      if (!same && !page.productive && !visit.rendered !== !earlier.visit?.rendered) continue;
      // Two pages of a listing can read the same, and differ only in where they lead.
      const leadsElsewhere = same && unknown.some(({ key }) => !partsOf(key).some(({ name }) => name === part.name));
      if (!(leadsElsewhere && part.isToken)) idle.observe(part, same && !leadsElsewhere);
    }
  }
}
