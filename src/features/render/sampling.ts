import type { Shell } from "../../content/html/shell-signs.js";
import type { Host } from "../../core/frontier/host.js";
import type { ParsedPage } from "../../core/parse/parser.js";
import { fingerprintOf } from "../../model/hash.js";
import { pathOf } from "../../url/key.js";
import { patternOf } from "../../url/patterns.js";
import { fingerprintOfAddition } from "./addition.js";
import { scriptsOf } from "./scripts.js";

/**
 * Why a page may gain by a browser. `folded`: it has a control that reveals more. `faint`: it looks whole, but has a
 * script that could add to it, or a button that could be such a control.
 */
export type Sign = Shell | "folded" | "faint";

/** What rendering has added to the pages of one pattern. */
interface RenderLesson {
  /** It has added something at least once, and nothing so many times since. */
  gained: boolean;
  misses: number;
  /** Pages that were left alone since then, of which one in `gap` is tried. */
  passed: number;
  gap: number;
  /** Hashes of what the latest renderings added. */
  additions?: number[];
}

const lessonsOf = (host: Host): { rendering?: Record<string, RenderLesson> } => host.lessons;

/** Renderings in a row that may add nothing before a pattern is left alone: at first, and once one has added something. */
const FIRST_SAMPLE = 3;
const LATER_SAMPLE = 20;
/** Of a pattern that is left alone, one page in so many is still tried. If it gains, those passed over are fetched again. */
const [FIRST_GAP, MAX_GAP] = [16, 256];
/** Further patterns of a host are sampled together if they load the same scripts. Most sites show the weakest sign everywhere. */
const MAX_PATTERNS: Record<Sign, number> = { empty: 100, sparse: 100, folded: 100, possible: 8, faint: 4 };
const MAX_LESSONS = 300;
const ADDITIONS_KEPT = 4;
const SIGNS = Object.keys(MAX_PATTERNS) as Sign[];

const isDiscouraging = ({ gained, misses }: RenderLesson): boolean => misses >= (gained ? LATER_SAMPLE : FIRST_SAMPLE);

function lessonsAbout(host: Host, url: string): RenderLesson[] {
  const { rendering } = lessonsOf(host);
  if (!rendering) return [];
  const pattern = patternOf(url);
  return SIGNS.flatMap((sign) => rendering[`${sign} ${pattern}`] ?? []);
}

/** Whether the pages of a URL's pattern have lately been worth rendering. */
export function isRendering(host: Host, url: string): boolean {
  return lessonsAbout(host, url).some((lesson) => lesson.gained && !isDiscouraging(lesson));
}

/** Whether all the samples that a URL's page could belong to speak against rendering it. */
export function isLeftAlone(host: Host, url: string): boolean {
  const own = lessonsAbout(host, url);
  const shared = Object.entries(lessonsOf(host).rendering ?? {}).filter(([name]) => !name.includes("/"));
  const lessons = own.length > 0 ? own : shared.map(([, lesson]) => lesson);
  return lessons.length > 0 && lessons.every(isDiscouraging);
}

/** What a host has taught of the pages that have one pattern and show one sign. */
export class Sample {
  readonly sign: Sign;
  readonly #all: Record<string, RenderLesson>;
  readonly #ownName: string;
  readonly #lesson: RenderLesson;

  constructor(host: Host, url: string, sent: ParsedPage, sign: Sign) {
    this.sign = sign;
    const lessons = lessonsOf(host);
    lessons.rendering ??= {};
    this.#all = lessons.rendering;
    this.#ownName = `${sign} ${patternOf(url)}`;
    const name = this.#ownName in this.#all ? this.#ownName : this.#nameFor(sign, sent);
    // Nearly every site has a script, so a faint sign starts with one miss against it.
    this.#all[name] ??= { gained: false, misses: Number(sign === "faint"), passed: 0, gap: FIRST_GAP };
    this.#lesson = this.#all[name];
  }

  /** So little speaks for its pages that each is to wait for the verdict on the one before. */
  get isLongShot(): boolean {
    return this.sign === "faint" && !this.#lesson.gained;
  }

  get isDiscouraging(): boolean {
    return isDiscouraging(this.#lesson);
  }

  /** Whether scripts have added just what they added to a page shortly before, as they do with a banner or a menu. */
  repeats(sent: Buffer, rendered: Buffer, links: readonly string[]): boolean {
    const [added, before = []] = [fingerprintOfAddition(sent, rendered, links), this.#lesson.additions];
    this.#lesson.additions = [added, ...before.filter((each) => each !== added)].slice(0, ADDITIONS_KEPT);
    return before.includes(added);
  }

  /** Whether the next page is left as it is. Now and then one of a discouraging pattern is tried all the same. */
  passesOver(): boolean {
    if (!this.isDiscouraging) return false;
    const lesson = this.#lesson;
    if (++lesson.passed % lesson.gap !== 0) return true;
    lesson.gap = Math.min(2 * lesson.gap, MAX_GAP);
    return false;
  }

  /** Returns whether pages were passed over that now seem to need rendering. */
  learn(gained: boolean): boolean {
    const lesson = this.#lesson;
    const wasWrong = gained && lesson.passed > 0;
    if (gained) Object.assign(lesson, { gained, misses: 0, passed: 0, gap: FIRST_GAP });
    else lesson.misses++;
    // A pattern that gains leaves a shared sample, where the misses of others would count against it.
    if (gained && this.#hasRoom) this.#all[this.#ownName] ??= { ...lesson };
    return wasWrong;
  }

  get #hasRoom(): boolean {
    return Object.keys(this.#all).length < MAX_LESSONS;
  }

  #nameFor(sign: Sign, sent: ParsedPage): string {
    const patterns = Object.keys(this.#all).filter((name) => name.startsWith(`${sign} /`));
    if (patterns.length < MAX_PATTERNS[sign] && this.#hasRoom) return this.#ownName;
    const shared = `${sign} ${fingerprintOf(scriptsOf(sent).map(pathOf).join())}`;
    return shared in this.#all || this.#hasRoom ? shared : sign;
  }
}
