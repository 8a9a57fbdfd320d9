import { fingerprintOf } from "../../model/hash.js";
import type { Suspicion } from "../../model/records.js";
import { formatCount } from "../../model/units.js";
import { folderOf, originOf, pathOf, targetOf, unescaped } from "../../url/key.js";
import { kindOf, nameOf, patternOf } from "../../url/patterns.js";
import type { Budget } from "./lessons.js";
import type { Memory } from "./memory.js";

/** So many barren pages in a row are allowed to any pattern: two and a half years of an empty calendar. */
const BASE = 30;
/** A barren page that is the very copy of another and still leads on is most likely a folder inside itself. */
const COST_OF_A_COPY = 3;
/** What a productive page adds to its own pattern, which must stay below the cost of a barren one. */
const OWN_CREDIT = 0.5;
/** What a page of new facts adds, so that a series of them may have gaps. */
const FACTS_CREDIT = 3;
/** A program can make up facts without end, as it does the times of sunrise. So many pages of them may lead on in a row. */
export const MAX_DOUBTFUL = 5000;
/** How far a URL with a new name may overdraw, so that a loop or a calendar cannot starve the folders beside it. */
const OVERDRAFT = 30;
/** A listing has a next page and perhaps a previous one. More links of its own kind are filters. */
const NEXT_PAGES = 2;
/** These keep apart in the memory that a barren page led to something new, that it has earned by that, and that a path has been listed. */
const FRUITFUL = 0x66727569;
const REWARDED = 0x72657761;
const ENTRY = 0x656e7472;
/** And these, that a path has been fetched with a query, and that it has been refused without one. */
const VIEWED = 0x76696577;
const REFUSED = 0x72656675;
const SAMPLES_PER_LEVEL = 3;
const SAMPLED_LEVELS = 7;
const MAX_BUDGETS = 256;

export interface TrapPage {
  url: string;
  suspicion: Suspicion | undefined;
}

/** How a fetched page turned out. */
export interface Yield {
  productive: boolean;
  /** It is not, but has facts that are new. */
  hasFacts: boolean;
  /** It links to good pages that its pattern had not linked to before, as a page of an honest listing does. */
  usefulLinks: boolean;
  /** It brought URLs that were unknown. */
  leadsOn: boolean;
  exactCopy: boolean;
  /** If it says much the same as another page of its host: a hash of how their URLs differ. */
  variant: number | undefined;
}

/**
 * One host's budgets for barren pages.
 *
 * A URL that any productive page links to is always fetched. One that only barren pages link to is a suspect, and is
 * charged to the pattern at which the barren stretch began. Barren pages use that budget up; productive ones refill
 * it and raise its ceiling. Every endless space that has nothing new to say is such a stretch, whatever its URLs.
 * A suspect with new facts pays its way, up to `MAX_DOUBTFUL`.
 *
 * Four kinds of suspect need no budget, since there are only so many of them: the entries of a list of new facts, the
 * next page of a listing whose entries were productive, the plain address of a page that was fetched with a query, and
 * the links of a mirror, whose pages repeat others one for one, as a manual's next version does.
 */
export class TrapBudgets {
  /** A pattern that had URLs set aside has budget again. */
  revived = false;
  readonly #budgets: Record<string, Budget>;
  readonly #memory: Memory;
  /** Suspects in flight, by pattern. They count as barren until they are known not to be. */
  readonly #pending = new Map<string, number>();
  #size: number;

  constructor(budgets: Record<string, Budget>, memory: Memory) {
    this.#budgets = budgets;
    this.#memory = memory;
    this.#size = Object.keys(budgets).length;
  }

  /** The suspicion of each URL that a barren page is the first to link to. */
  suspicionsFrom(
    page: TrapPage,
    urls: readonly string[],
    { variant: pageVariant, hasFacts }: Partial<Yield> = {},
  ): Suspicion[] {
    if (urls.length === 0) return [];
    const pattern = page.suspicion?.pattern ?? patternOf(page.url);
    const stretch = page.suspicion?.stretch ?? fingerprintOf(originOf(page.url) + folderOf(page.url) + pattern) | 0;
    const variant = page.suspicion?.variant ?? pageVariant;
    const inMirror = (pageVariant !== undefined && pageVariant === page.suspicion?.variant) || undefined;
    const parent = fingerprintOf(page.url) | 0;
    const next = nextPages(page.url, urls);
    const isLong = (this.#budgets[pattern]?.doubtful ?? 0) > BASE;
    const names = urls.map((url) => fingerprintOf(nameOf(url)) | 0);
    // All are looked up before any is learned, so that one index page can introduce a thousand numbered pages.
    const suspicions = urls.map((url, index) => ({
      // Views of a page, such as its sort orders, must not use up the budget of the pages below it.
      pattern: isViewOf(url, page.url) && !pattern.endsWith("?*") ? `${pattern}?*` : pattern,
      newName: !this.#memory.knows(stretch, names[index]!),
      isNext: next.includes(url) || undefined,
      isEntry: (hasFacts && this.#memory.learn(ENTRY, hashOfPath(url))) || undefined,
      isFilter: narrows(url, page.url) || undefined,
      // Views of views link to each other, and would outrank the entries, each of which then buys them a new allowance.
      // A folder inside itself would use up the budget of the folders beside it.
      isDoubtful: isLong || repeatsFolder(url) || (page.url.includes("?") && isViewOf(url, page.url)) || undefined,
      ...{ stretch, parent, variant, inMirror },
    }));
    for (const name of names) this.#memory.learn(stretch, name);
    return suspicions;
  }

  /** Lets a suspect be fetched, or gives the evidence against it. An admitted one must be `release`d. */
  admit(url: string, suspicion: Suspicion): string | undefined {
    const { pattern, newName } = suspicion;
    const budget = this.#budgetOf(pattern);
    const pending = this.#pending.get(pattern) ?? 0;
    if ((budget.doubtful ?? 0) >= MAX_DOUBTFUL) {
      budget.cut = true;
      return `the pattern ${pattern} has given ${formatCount(MAX_DOUBTFUL)} pages of figures and short lines in a row, and may be endless`;
    }
    const isCovered = budget.balance + (newName ? OVERDRAFT : 0) > pending;
    if (isCovered || this.#isPromising(url, suspicion) || this.#takeSample(budget, url)) {
      this.#pending.set(pattern, pending + 1);
      return undefined;
    }
    budget.cut = true;
    if (newName) budget.cutNamed = true;
    if (!url.includes("?")) this.#memory.learn(REFUSED, hashOfPath(url));
    return `only pages with nothing new link to it, and the pattern ${pattern} has used up its budget on ${budget.barren} such pages, against ${budget.productive} with new content`;
  }

  release({ pattern }: Suspicion): void {
    const pending = this.#pending.get(pattern)! - 1;
    if (pending > 0) this.#pending.set(pattern, pending);
    else this.#pending.delete(pattern);
    this.#checkRevival(pattern);
  }

  settle(
    { url, suspicion }: TrapPage,
    { productive, hasFacts, usefulLinks, leadsOn, exactCopy, variant }: Yield,
  ): void {
    if (url.includes("?") && this.#memory.learn(VIEWED, hashOfPath(url)))
      this.revived ||= this.#memory.knows(REFUSED, hashOfPath(url));
    if (!productive && !usefulLinks && !suspicion) return;
    const pattern = patternOf(url);
    if (productive) {
      this.#credit(pattern, OWN_CREDIT, 1);
      if (suspicion) {
        this.#memory.learn(FRUITFUL, suspicion.parent);
        Object.assign(this.#budgetOf(suspicion.pattern), { samples: {}, doubtful: 0 });
        // One allowance for each page that has led to news. Its twenty entries must not buy twenty rounds of its filters.
        const earned = this.#memory.learn(REWARDED, suspicion.parent) ? BASE : OWN_CREDIT;
        this.#credit(suspicion.pattern, earned, suspicion.pattern === pattern ? 0 : 1);
      }
    } else if (hasFacts && suspicion) {
      const budget = this.#budgetOf(suspicion.pattern);
      if (leadsOn) budget.doubtful = (budget.doubtful ?? 0) + 1;
      this.#memory.learn(FRUITFUL, suspicion.parent);
      this.#credit(suspicion.pattern, FACTS_CREDIT, 0);
    } else if (usefulLinks || (variant !== undefined && variant === suspicion?.variant)) {
      if (usefulLinks) this.#memory.learn(FRUITFUL, fingerprintOf(url) | 0);
      this.#credit(suspicion?.pattern ?? pattern, OWN_CREDIT, 0);
    }
    // A dead end with a name of its own cannot be part of anything endless.
    else if (suspicion && (leadsOn || !suspicion.newName)) {
      this.#charge(suspicion.pattern, exactCopy && leadsOn ? COST_OF_A_COPY : 1, suspicion.newName);
      if (pattern !== suspicion.pattern && this.#budgets[pattern]) this.#charge(pattern, 1, false);
    }
  }

  #isPromising(url: string, { pattern, inMirror, isFilter, isEntry, isNext, parent }: Suspicion): boolean {
    if ((inMirror && !isFilter) || isEntry || (isNext && this.#memory.knows(FRUITFUL, parent))) return true;
    if (!url.includes("?") && this.#memory.knows(VIEWED, hashOfPath(url))) return true;
    // A listing that has worn out its welcome may still lead to a kind of page that has proved itself.
    const own = this.#budgets[patternOf(url)];
    return (
      own !== undefined && own !== this.#budgets[pattern] && own.productive > 2 + 2 * own.barren && own.balance > 0
    );
  }

  /** An archive's years and months can use the budget up before a single day has been seen, so each level gets a few tries. */
  #takeSample({ samples }: Budget, url: string): boolean {
    const level = `${kindOf(url)} ${pathOf(url).split("/").length}`;
    const taken = samples[level] ?? 0;
    if (taken >= SAMPLES_PER_LEVEL || (taken === 0 && Object.keys(samples).length >= SAMPLED_LEVELS)) return false;
    samples[level] = taken + 1;
    return true;
  }

  #credit(pattern: string, amount: number, productive: number): void {
    const budget = this.#budgetOf(pattern);
    budget.productive += productive;
    // A whole new allowance clears an overdraft too.
    budget.balance = Math.min(
      (amount === BASE ? Math.max(0, budget.balance) : budget.balance) + amount,
      BASE + 2 * Math.sqrt(budget.productive),
    );
    this.#checkRevival(pattern);
  }

  #charge(pattern: string, cost: number, mayOverdraw: boolean): void {
    const budget = this.#budgetOf(pattern);
    budget.barren++;
    budget.balance = Math.max(budget.balance - cost, mayOverdraw ? -OVERDRAFT : Math.min(0, budget.balance));
  }

  #checkRevival(pattern: string): void {
    const budget = this.#budgets[pattern];
    if (!budget?.cut || (budget.doubtful ?? 0) >= MAX_DOUBTFUL) return;
    if (budget.balance + (budget.cutNamed ? OVERDRAFT : 0) < (this.#pending.get(pattern) ?? 0) + 1) return;
    budget.cut = budget.cutNamed = false;
    this.revived = true;
  }

  #budgetOf(pattern: string): Budget {
    let budget = this.#budgets[pattern];
    if (!budget) {
      if (++this.#size > MAX_BUDGETS) this.#forgetLeastTelling();
      budget = { balance: BASE, barren: 0, productive: 0, cut: false, samples: {} };
      this.#budgets[pattern] = budget;
    }
    return budget;
  }

  #forgetLeastTelling(): void {
    const weight = ({ barren, productive }: Budget): number => BASE * barren + productive;
    const ranked = Object.entries(this.#budgets).sort(([, a], [, b]) => weight(b) - weight(a));
    for (const [pattern] of ranked.slice(MAX_BUDGETS / 2)) delete this.#budgets[pattern];
    this.#size = MAX_BUDGETS / 2 + 1;
  }
}

const hashOfPath = (url: string): number => fingerprintOf(originOf(url) + pathOf(url)) | 0;

/** Whether a URL is a page's own path with a query. */
export function isViewOf(url: string, page: string): boolean {
  return url.includes("?") && pathOf(url) === pathOf(page);
}

function repeatsFolder(url: string): boolean {
  const folders = pathOf(url).split("/").slice(1, -1);
  return new Set(folders).size < folders.length;
}

/** Whether a link narrows its page down, as a filter does: it is that page's query with something added. */
function narrows(url: string, page: string): boolean {
  if (!page.includes("?") || pathOf(url) !== pathOf(page)) return false;
  const [added, had] = [url, page].map((each) => new Set(unescaped(targetOf(each)).split(/[?&;,=+| ]+/)));
  return added!.size > had!.size && [...had!].every((word) => added!.has(word));
}

/** The first few links of a page's own kind. The first page of a listing often lacks the parameter that counts them. */
function nextPages(page: string, urls: readonly string[]): string[] {
  const kind = kindOf(page);
  const alike = urls.filter((url) => kindOf(url) === kind);
  return (alike.length > 0 ? alike : urls.filter((url) => isViewOf(url, page))).slice(0, NEXT_PAGES);
}
