import type { Host } from "../../frontier/host.js";
import { patternOf } from "../../guards/patterns.js";
import type { RenderLesson } from "../../model/lessons.js";
import { Via } from "../../model/links.js";
import type { Shell } from "../../parse/html/shell-signs.js";
import type { Analysis } from "../analysis/analyze.js";
import { lessonsOf } from "../guarding/learning.js";

/** Renderings in a row that may add nothing before a pattern is left alone: at first, and once one has added something. */
const FIRST_SAMPLE = 3;
const LATER_SAMPLE = 20;
const [FIRST_GAP, LONGEST_GAP] = [16, 256];
const MOST_PATTERNS = 200;

/** A clock or a line of advertising is no reason to render a page that has text of its own. Either of these is. */
const ENOUGH_GROWTH = 0.25;
const ENOUGH_BYTES = 200;

/** Whether a page as it was rendered has more text than as it was sent, or new links: within its origin, unless it is a stub. */
export function addsSomething(sent: Analysis, rendered: Analysis, origin: string): boolean {
  const growth = rendered.textBytes - sent.textBytes;
  // What takes a placeholder's place may be shorter than it.
  if (sent.shell === "empty" ? growth !== 0 : growth > Math.min(ENOUGH_GROWTH * sent.textBytes, ENOUGH_BYTES))
    return true;
  const known = new Set(sent.links.map(({ key }) => key));
  const isWanted = (url: string): boolean => sent.textBytes < ENOUGH_BYTES || url.startsWith(`${origin}/`);
  return rendered.links.some(
    ({ key, url, ways }) => ways & (Via.Link | Via.Forbidden) && !known.has(key) && isWanted(url),
  );
}

/** Whether the pages of a URL's pattern have lately been worth rendering. */
export function isRendering({ lessons }: Host, url: string): boolean {
  if (!lessons?.rendering) return false;
  const pattern = patternOf(url);
  return [`empty ${pattern}`, `sparse ${pattern}`].some((name) => {
    const lesson = lessons.rendering![name];
    return lesson?.gained && lesson.misses < LATER_SAMPLE;
  });
}

/** What a host has taught of the pages that have one pattern and show one sign. */
export class Sample {
  readonly #lesson: RenderLesson;

  constructor(host: Host, url: string, sign: Shell) {
    const lessons = lessonsOf(host);
    lessons.rendering ??= {};
    const own = `${sign} ${patternOf(url)}`;
    const name = own in lessons.rendering || Object.keys(lessons.rendering).length < MOST_PATTERNS ? own : sign;
    lessons.rendering[name] ??= { gained: false, misses: 0, passed: 0, gap: FIRST_GAP };
    this.#lesson = lessons.rendering[name];
  }

  get isDiscouraging(): boolean {
    return this.#lesson.misses >= (this.#lesson.gained ? LATER_SAMPLE : FIRST_SAMPLE);
  }

  /** Whether the next page is left as it is. Now and then one of a discouraging pattern is tried all the same. */
  passesOver(): boolean {
    if (!this.isDiscouraging) return false;
    const lesson = this.#lesson;
    if (++lesson.passed % lesson.gap !== 0) return true;
    lesson.gap = Math.min(2 * lesson.gap, LONGEST_GAP);
    return false;
  }

  /** Returns whether pages were passed over that now seem to need rendering. */
  learn(gained: boolean): boolean {
    const lesson = this.#lesson;
    const wasWrong = gained && lesson.passed > 0;
    if (gained) Object.assign(lesson, { gained, misses: 0, passed: 0, gap: FIRST_GAP });
    else lesson.misses++;
    return wasWrong;
  }
}
