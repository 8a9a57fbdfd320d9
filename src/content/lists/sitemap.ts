import { LIMITS } from "../../model/limits.js";
import { labelledCharset } from "../text/charset.js";
import { createStreamDecoder, type StreamDecoder } from "../text/stream-decoder.js";
import { findListRoot } from "./list-root.js";
import { TextListParser } from "./text-list.js";
import { ABSOLUTE_URL, type ListParser, type UrlList, UrlListBuilder } from "./url-list.js";
import { XmlListParser } from "./xml-list.js";

export type { ChangeFrequency, ListEntry, UrlList } from "./url-list.js";

export interface UrlListOptions {
  /** The document's own URL, against which relative entries resolve. */
  url: string;
  /** The label from the Content-Type header. */
  charset?: string;
  /** Whether a document that is not XML may be read as lines of URLs. */
  plainText: boolean;
}

/** How far into a document its root element is looked for. */
const PROLOGUE_BYTES = 64 * 1024;
/** Large chunks are parsed in slices, so that reading stops soon after a limit is passed. */
const SLICE_BYTES = 16 * 1024;

/** Reads a sitemap, a sitemap index or a feed from a stream of decompressed bytes. No content makes it throw. */
export class UrlListReader {
  readonly #options: UrlListOptions;
  readonly #list = new UrlListBuilder();
  #received = 0;
  /** The bytes so far, kept until they show what kind of document this is. */
  #prologue: Uint8Array[] = [];
  /** Doubles with each look at the prologue, so that tiny chunks do not cost quadratic time. */
  #nextLook = 1;
  #reading: { decode: StreamDecoder; parser: ListParser } | undefined;
  #isNoList = false;

  constructor(options: UrlListOptions) {
    this.#options = options;
  }

  /** Whether further bytes would be ignored: the document is no list, or it has passed a limit. */
  get done(): boolean {
    return this.#isNoList || this.#list.cut !== undefined;
  }

  write(chunk: Uint8Array): void {
    const allowed = chunk.subarray(0, LIMITS.sitemapBytes - this.#received);
    for (let start = 0; start < allowed.length && !this.done; start += SLICE_BYTES) {
      const slice = allowed.subarray(start, start + SLICE_BYTES);
      this.#received += slice.length;
      if (this.#reading) {
        this.#reading.parser.write(this.#reading.decode(slice, false));
      } else {
        this.#prologue.push(Buffer.from(slice));
        if (this.#received >= this.#nextLook) this.#chooseParser(this.#received >= PROLOGUE_BYTES);
      }
    }
    if (allowed.length < chunk.length) this.#list.cut ??= `larger than ${LIMITS.sitemapBytes / 2 ** 20} MiB`;
  }

  end(): UrlList {
    if (!this.#reading && !this.done) this.#chooseParser(true);
    if (this.#reading) {
      const { decode, parser } = this.#reading;
      if (!this.done) parser.write(decode(new Uint8Array(), true));
      parser.end(!this.done);
    }
    return this.#list.build();
  }

  #chooseParser(lastChance: boolean): void {
    const bytes = Buffer.concat(this.#prologue);
    const decode = createStreamDecoder(labelledCharset(bytes, { declared: this.#options.charset, syntax: "xml" }));
    const text = decode(bytes, false).trimStart();
    const mayBeText = this.#options.plainText && !text.startsWith("<");
    const found = mayBeText && ABSOLUTE_URL.test(text) ? "other" : findListRoot(text);
    if (found === undefined && !lastChance) {
      this.#nextLook = Math.min(2 * this.#received, PROLOGUE_BYTES);
      return;
    }

    this.#prologue = [];
    if (typeof found === "object") {
      this.#reading = { decode, parser: new XmlListParser(this.#list, found.root, this.#options.url) };
      this.#reading.parser.write(text.slice(found.position));
    } else if (mayBeText) {
      this.#reading = { decode, parser: new TextListParser(this.#list) };
      this.#reading.parser.write(text);
    } else {
      this.#isNoList = true;
    }
  }
}
