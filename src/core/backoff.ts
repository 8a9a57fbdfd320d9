const LONGEST_MS = 5 * 60_000;

/** The wait after the n-th failed try: 1 s, 2 s, 4 s and so on. */
export function backoffMs(failedTries: number): number {
  return Math.min(1000 * 2 ** (failedTries - 1), LONGEST_MS);
}
