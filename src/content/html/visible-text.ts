import { collapseSpace, decodedText, oneLine } from "./strings.js";
import { type TextSink, Zone } from "./text-sink.js";

export const ANCHOR_LENGTH = 200;

/** Enough bytes of one run to fill an anchor, however it is spaced and encoded. */
const ANCHOR_RUN_BYTES = 20 * ANCHOR_LENGTH;

/** Passes a page's visible text on to the sink, and to the anchor of the link that it stands in. */
export class VisibleText {
  /** The depth of the open link's element, or 0 outside links. */
  linkDepth = 0;
  private readonly bytes: Buffer;
  private readonly sink: TextSink | undefined;
  private readonly anchors: string[] | undefined;
  private atBoundary = true;
  /** Where in `anchors` the open link's text goes, or -1 if nowhere. */
  private anchorIndex = -1;
  private anchor = "";

  constructor(bytes: Buffer, sink: TextSink | undefined, anchors: string[] | undefined) {
    this.bytes = bytes;
    this.sink = sink;
    this.anchors = anchors;
  }

  /** `firstWord` is where the run's leading white space ends. */
  run(start: number, firstWord: number, end: number, zone: number): void {
    if (this.atBoundary && firstWord === end) return;
    this.atBoundary = false;
    this.sink?.text(this.bytes, start, end, this.linkDepth > 0 ? zone | Zone.Anchor : zone);
    if (this.wantsAnchorText()) this.readAnchor(start, firstWord, end);
  }

  private readAnchor(start: number, firstWord: number, end: number): void {
    const words = decodedText(this.bytes, firstWord, Math.min(end, firstWord + ANCHOR_RUN_BYTES));
    this.extendAnchor(firstWord > start ? ` ${words}` : words);
  }

  boundary(): void {
    if (this.atBoundary) return;
    this.atBoundary = true;
    this.sink?.boundary();
    if (this.wantsAnchorText()) this.extendAnchor(" ");
  }

  /** `index` is the link's place among the page's links, or -1 if it has none. */
  openLink(index: number, depth: number): void {
    this.linkDepth = depth;
    this.anchorIndex = this.anchors ? index : -1;
  }

  closeLink(): void {
    if (this.anchorIndex !== -1) {
      this.anchors![this.anchorIndex] = oneLine(this.anchor, ANCHOR_LENGTH);
      this.anchorIndex = -1;
      this.anchor = "";
    }
    this.linkDepth = 0;
  }

  wantsAnchorText(): boolean {
    return this.anchorIndex !== -1 && this.anchor.length <= ANCHOR_LENGTH;
  }

  extendAnchor(text: string): void {
    const piece = collapseSpace(text);
    this.anchor += this.anchor.endsWith(" ") && piece.startsWith(" ") ? piece.slice(1) : piece;
  }
}
