import { legacyEncodings } from "../../../content/text/encodings.js";

/** Replaces a range of a text. `text` is ASCII, which every encoding can hold. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** A decoder holds back at most this many bytes, and then gives at most one code unit for each. */
const PENDING_BYTES = 4;

function decoderFor(charset: string): InstanceType<typeof TextDecoder> {
  const Decoder = charset === "utf-8" ? TextDecoder : legacyEncodings().TextDecoder;
  // The replacement encoding hides a page's text, and has no decoder.
  return new Decoder(charset === "replacement" ? "windows-1252" : charset, { ignoreBOM: true });
}

/** A file's text, to be edited so that every byte outside the edits stays as it is, even a malformed one. */
export class SourceText {
  readonly bytes: Buffer;
  readonly charset: string;
  /** With any byte order mark. */
  readonly text: string;
  /** The bytes of an ASCII character. */
  readonly #width: number;

  constructor(bytes: Buffer, charset: string) {
    this.bytes = bytes;
    this.charset = charset;
    this.text = decoderFor(charset).decode(bytes);
    this.#width = charset.startsWith("utf-16") ? 2 : 1;
  }

  /** The edits must not overlap, and must start and end beside ASCII characters. */
  edited(edits: readonly Edit[]): Buffer {
    const offsetOf = this.#offsets();
    const pieces: Buffer[] = [];
    let kept = 0;
    for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
      pieces.push(this.bytes.subarray(kept, offsetOf(start)), this.#encoded(text));
      kept = offsetOf(end);
    }
    return Buffer.concat([...pieces, this.bytes.subarray(kept)]);
  }

  #encoded(text: string): Buffer {
    const bytes = Buffer.from(text, this.#width === 2 ? "utf16le" : "latin1");
    return this.charset === "utf-16be" ? bytes.swap16() : bytes;
  }

  /** Turns ascending indexes of the text into offsets of the bytes, by decoding them once more, a stretch at a time. */
  #offsets(): (index: number) => number {
    const { bytes, text } = this;
    if (text.length * this.#width === bytes.length) return (index) => index * this.#width;
    const decoder = decoderFor(this.charset);
    let [read, decoded] = [0, 0];
    return (index) => {
      while (decoded < index && read < bytes.length) {
        const stretch = bytes.subarray(read, read + Math.max(1, index - decoded - PENDING_BYTES));
        decoded += decoder.decode(stretch, { stream: true }).length;
        read += stretch.length;
      }
      // A malformed sequence comes out only together with the ASCII that follows it.
      return read - Math.max(0, decoded - index) * this.#width;
    };
  }
}
