import { LIMITS } from "../../model/limits.js";
import { createStreamDecoder, labelledCharset, type StreamDecoder } from "../text/charset.js";
import { ABSOLUTE_URL, type ListParser, type UrlList, UrlListBuilder } from "./url-list.js";
import { XmlListParser } from "./xml-list.js";

/** Reads a sitemap in text form: an absolute URL on each line. Other lines are passed over. */
class TextListParser implements ListParser {
  readonly #list: UrlListBuilder;
  #unfinishedLine = "";

  constructor(list: UrlListBuilder) {
    this.#list = list;
  }

  write(text: string): void {
    const lines = text.split(/[\r\n]/);
    lines[0] = this.#unfinishedLine + lines[0];
    const last = lines.pop()!;
    // A line that is already too long is dropped when it ends; there is no need to keep more of it.
    this.#unfinishedLine = last.length > 2 * LIMITS.urlLength ? last.slice(0, LIMITS.urlLength + 1) : last;
    for (const line of lines) this.#readLine(line);
  }

  end(complete: boolean): void {
    if (complete) this.#readLine(this.#unfinishedLine);
  }

  #readLine(line: string): void {
    const href = line.trim();
    if (line.length > LIMITS.urlLength || !ABSOLUTE_URL.test(href)) return;
    this.#list.format = "text";
    this.#list.addListed({ href, kind: "page" });
  }
}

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

/** The root elements of lists, by lower-case local name. */
const ROOTS = ["urlset", "sitemapindex", "rss", "rdf", "feed"] as const;
export type ListRoot = (typeof ROOTS)[number];

/** The tags in which a server-side script prints its warnings ahead of the document. */
const WARNING_TAGS = new Set("br b i font span p div pre h4 strong table tr td th a".split(" "));

/**
 * Finds the root element in the first part of a document, past its prologue and any stray output.
 * "other" means that the document is no list; undefined, that more text is needed to tell.
 */
function findListRoot(text: string): { root: ListRoot; position: number } | "other" | undefined {
  const markup = /<!--|<(?:[\w.-]+:)?([a-z][\w.-]*)[\s/>]/gi;
  for (let found = markup.exec(text); found; found = markup.exec(text)) {
    const name = found[1]?.toLowerCase();
    if (name === undefined) {
      const close = text.indexOf("-->", markup.lastIndex);
      if (close < 0) return undefined;
      markup.lastIndex = close;
      continue;
    }
    const root = ROOTS.find((candidate) => candidate === name);
    if (root) return { root, position: found.index };
    if (!WARNING_TAGS.has(name)) return "other";
  }
  return undefined;
}
