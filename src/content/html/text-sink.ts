/** Where on the page a run of text stands, as bit flags. */
export const Zone = {
  /** Navigation, sidebars, search boxes, and the page's own header and footer. */
  Boilerplate: 1,
  /** `main`, `article` or `role=main`. */
  Main: 2,
  /** The text of a link. */
  Anchor: 4,
} as const;

/** Receives what a reader would see, in document order, while a page is scanned. */
export interface TextSink {
  /**
   * A run of UTF-8 with its character references undecoded. Inline tags split runs, so a word may go on in the next.
   * White space right after a boundary is not reported.
   */
  text(bytes: Buffer, start: number, end: number, zone: number): void;
  /** A block, cell, list item or line has ended, or the page. Called once after text, never twice in a row. */
  boundary(): void;
  /** The source of an image, video, sound or plug-in, in the form of the page's `hrefs`. */
  media(href: string): void;
}
