/** What one page, tab or browser may take. docs/reference/limits.md lists those that a user may meet. */
export const BOUNDS = {
  requests: 500,
  loadedBytes: 64 << 20,
  postBytes: 1 << 20,
  cacheBytes: 32 << 20,
  heapMegabytes: 512,
  processBytes: 1536 << 20,
  nodes: 300_000,
  characters: 32 << 20,
  navigations: 200,
  frames: 20,
  scrolls: 20,
  /** For a list that drops its rows as it scrolls. */
  listScrolls: 1000,
  presses: 100,
  /** Controls for which only one of label, name and place speaks. */
  unsureControls: 3,
  /** A page whose presses or scrolls keep showing more may take this many times its timeout. */
  timeouts: 5,
  screenshotPixels: 16_000,
  /** Longer timers are not waited for, unless the page has next to nothing to show. */
  timerMs: 1500,
  slowTimerMs: 5000,
  pagesPerTab: 50,
  pagesPerBrowser: 500,
} as const;
