import { fingerprintOf } from "../../model/hash.js";
import type { PartEvidence } from "./lessons.js";
import type { Part } from "./url-parts.js";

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
