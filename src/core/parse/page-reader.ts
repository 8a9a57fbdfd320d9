import type { ScannedPage } from "../../content/html/scan.js";
import type { TextSink } from "../../content/html/text-sink.js";
import type { Link } from "../../model/links.js";
import type { LinkSet } from "./find-links.js";
import type { Findings, ParsedPage, ParseJob, ParserSetup } from "./parser.js";
import type { ReadBody } from "./read-body.js";

/** A body that the parser has just read. Its bytes are valid only until the next `await`. */
export interface Source {
  job: ParseJob;
  setup: ParserSetup;
  body: ReadBody;
  found: Findings;
  links: LinkSet;
  /** Of HTML and text. */
  utf8: Buffer | undefined;
  /** `targets` has the link of each of the page's `hrefs`, if the job asked for anchors. */
  html: { page: ScannedPage; targets: (Link | undefined)[] } | undefined;
}

/** A feature's part in parsing, which may run on another thread. What goes in and comes out must be plain values. */
export interface PageReader<Input, Output, Sink extends TextSink = TextSink> {
  /** The compiled file that exports it as `reader`, by its path in dist/. */
  readonly module: string;
  /** Gives what is to hear the text of an HTML page, in the parser's own pass over it. */
  listen?(job: ParseJob): Sink | undefined;
  /** Whether that pass is to profile the page's text. */
  wantsProfile?(job: ParseJob): boolean;
  read(source: Source, input: Input, heard: Sink | undefined): Output | Promise<Output>;
}

/** Those that this thread has loaded, by their module. */
export const readers = new Map<string, unknown>();

export function addReader<Input>(job: ParseJob, reader: PageReader<Input, unknown, TextSink>, input: Input): void {
  readers.set(reader.module, reader);
  job.readers.push([reader.module, input]);
}

export function readingOf<Output>(page: ParsedPage, reader: PageReader<never, Output, TextSink>): Output | undefined {
  return page.readings[reader.module] as Output | undefined;
}
