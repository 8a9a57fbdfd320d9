import type { CrawlUrl } from "../../core/crawl-url.js";
import { fingerprintOf } from "../../model/hash.js";
import { type Link, LinkFlag } from "../../model/links.js";
import type { VisitRecord } from "../../model/records.js";
import type { Examined } from "./examine.js";
import type { Fingerprints } from "./fingerprints.js";
import type { IdleParts } from "./idle-parts.js";
import { isGood, likenessOf } from "./originals.js";
import { similarity } from "./sketch.js";
import { mayHaveParts, partsOf } from "./url-parts.js";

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
      const share = other.digest === page.digest ? 1 : sketch && other.sketch ? similarity(sketch, other.sketch) : 0;
      const same = share === 1 || (part.isToken && share >= ALIKE_BUT_FOR_A_TOKEN && !page.productive);
      // Two pages of a listing can read the same, and differ only in where they lead.
      const leadsElsewhere = same && unknown.some(({ key }) => !partsOf(key).some(({ name }) => name === part.name));
      if (!(leadsElsewhere && part.isToken)) idle.observe(part, same && !leadsElsewhere);
    }
  }
}
