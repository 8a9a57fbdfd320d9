import type { Noise, Tally } from "./lessons.js";

/** News beyond this is never put down to noise. */
const THIN: Tally = [48, 24, 4];
const FIRST_GAP = 16;
const LOOKS_KEPT = 3;
/** While pages are being ruled out as noise, so many of them bring the next look. */
const MUTED_PER_LOOK = 8;
/** Sentences vary in length, and a few looks will not have seen the longest. */
const MARGIN = 1.25;
const MAX_PATTERNS = 64;

export function isThin(unseen: Tally): boolean {
  return unseen.every((count, kind) => count <= THIN[kind]!);
}

/**
 * How much of a page is new at each request, such as an advertisement or a random quote, by URL pattern.
 * One response cannot tell that from a short text of the page's own. A second look at the same URL can.
 */
export class NoiseFloors {
  readonly #patterns: Record<string, Noise>;
  #any: boolean;

  constructor(patterns: Record<string, Noise>) {
    this.#patterns = patterns;
    this.#any = Object.values(patterns).some(({ looks }) => looks.some(isNoisy));
  }

  get knowsAny(): boolean {
    return this.#any;
  }

  /** The news that does not count. One noisy look is no proof, as the page may have been edited in between. */
  floorOf(pattern: string): Tally | undefined {
    const noisy = this.#patterns[pattern]?.looks.filter(isNoisy) ?? [];
    if (noisy.length < 2) return undefined;
    const most = (kind: number): number => Math.floor(MARGIN * Math.max(...noisy.map((look) => look[kind]!)));
    return [most(0), most(1), most(2)];
  }

  /** Counts a page that leads on with thin news, which the floor may have `muted`. The looks grow ever rarer. */
  wantsLook(pattern: string, muted: boolean): boolean {
    const noise = this.#patterns[pattern] ?? this.#begin(pattern);
    noise.wait -= muted ? noise.gap / MUTED_PER_LOOK : 1;
    if (noise.wait > 0) return false;
    noise.gap = Math.min(2 * noise.gap, 2 ** 30);
    noise.wait = noise.gap;
    return true;
  }

  /** Takes what was new at a second look. */
  learn(pattern: string, unseen: Tally): void {
    const noise = this.#patterns[pattern];
    if (!noise) return;
    const look = unseen.map((count, kind) => Math.min(count, THIN[kind]!)) as Tally;
    noise.looks = [...noise.looks, look].slice(-LOOKS_KEPT);
    if (!isNoisy(look)) return;
    this.#any = true;
    if (noise.looks.filter(isNoisy).length > 1) return;
    noise.wait = 1;
    noise.gap /= 2;
  }

  #begin(pattern: string): Noise {
    const known = Object.keys(this.#patterns);
    if (known.length >= MAX_PATTERNS) {
      delete this.#patterns[known.find((each) => !this.floorOf(each)) ?? known[0]!];
    }
    const noise = { wait: FIRST_GAP, gap: FIRST_GAP, looks: [] };
    this.#patterns[pattern] = noise;
    return noise;
  }
}

function isNoisy(look: Tally): boolean {
  return look.some((count) => count > 0);
}
