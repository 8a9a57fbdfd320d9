import { isFollowed } from "../../content/documents/registry.js";
import type { ControlSign } from "../../content/html/control-signs.js";
import { scanHtml } from "../../content/html/scan.js";
import type { Shell } from "../../content/html/shell-signs.js";
import type { TextSink } from "../../content/html/text-sink.js";
import { botWall } from "../../content/http/bot-wall.js";
import { documentTypeOf } from "../../content/http/media-type.js";
import { Directive, parseDirectives } from "../../content/robots/directives.js";
import { decodeText, detectCharset, toUtf8 } from "../../content/text/charset.js";
import type { DocumentType } from "../../model/document.js";
import { errorMessage } from "../../model/errors.js";
import { FetchError, type FetchFailure, type FetchResponse } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { isList, type Link, LinkFlag } from "../../model/links.js";
import { redirectTarget } from "../../url/redirects.js";
import { resolveHeaderUrl } from "../../url/resolve.js";
import { type Capture, capture } from "../../warc/capture.js";
import { addCssLinks, addHeaderLinks, addHtmlLinks, addListedLinks, LinkSet } from "./find-links.js";
import { type PageReader, readers, type Source } from "./page-reader.js";
import { type ReadBody, type ReadOptions, readBody } from "./read-body.js";

/** What stays the same for a whole run. */
export interface ParserSetup {
  agent: string;
  maxSize: number;
  timeoutMs: number;
  ignoreRobots: boolean;
}

/** It can be sent to another thread. */
export interface ParseJob extends Pick<ReadOptions, "code"> {
  response: FetchResponse;
  /** The `LinkFlag` bits of the URL that was fetched. */
  flags: number;
  /** Whether the text of links is needed. */
  anchors: boolean;
  /** For a rendered document, what it has beyond its own markup. */
  sent?: { links: Link[]; directives: number };
  /** See `addReader`. */
  readers: [module: string, input: unknown][];
}

/** All that the crawl needs from a response, as plain values. */
export interface ParsedPage {
  kind: "parsed";
  capture: Capture;
  /** Where a redirect leads, if that is an http or https URL. Its one link is then to this. */
  location: string | undefined;
  links: Link[];
  mediaType: string | undefined;
  charset: string | undefined;
  type: DocumentType | undefined;
  title: string | undefined;
  directives: number;
  note: string | undefined;
  /** See `ScannedPage`. */
  textBytes: number;
  shell: Shell | undefined;
  control: ControlSign | undefined;
  /** It only quotes other pages, as a list of results does, and so says nothing of what its site holds. */
  isListing: boolean;
  /** See `readingOf`. */
  readings: Record<string, unknown>;
}

export type Findings = Omit<ParsedPage, "capture" | "links">;

const PACKED_TYPE =
  /^(image\/(?!svg|bmp)|audio\/|video\/|font\/woff)|zip|compress|x-(xz|bzip|7z|rar)|zstd|pdf$|(office|open)document\./;

/** Turns bytes into values. It runs on any thread, and touches nothing but a spooled body's files. */
export async function parse(job: ParseJob, setup: ParserSetup): Promise<ParsedPage | FetchFailure> {
  const { response, flags } = job;
  const links = new LinkSet();
  const found: Findings = {
    kind: "parsed",
    location: redirectTarget(response),
    mediaType: undefined,
    charset: undefined,
    type: undefined,
    title: undefined,
    directives: job.sent?.directives ?? 0,
    note: undefined,
    textBytes: 0,
    shell: undefined,
    control: undefined,
    isListing: false,
    readings: {},
  };
  let readings: unknown[] = [];
  if (found.location) links.add(found.location, LinkFlag.Redirect | (flags & LinkFlag.Sitemap));
  else {
    try {
      const { maxSize, timeoutMs } = setup;
      const read = readBody(response, { expectList: isList(job), code: job.code, maxSize, timeoutMs });
      const body = read instanceof Promise ? await read : read;
      readings = readContent(job, body, setup, found, links);
      const isDocument = isFollowed(found.type) && !(flags & LinkFlag.Sitemap);
      if (isDocument && response.status < 300)
        readings.push(readDocumentLinks(response.url, { ...body, bytes: Buffer.from(body.bytes) }, found, links));
      // Waiting here also lets the other responses of a batch be read, so that all are then captured in a row.
      readings = await Promise.all(readings);
    } catch (error) {
      if (error instanceof FetchError) return error.failure;
      throw error;
    }
  }
  if (links.isFull) found.note ??= "only part was read: its links are too long in all";
  for (const [at, [module]] of job.readers.entries()) found.readings[module] = readings[at];
  const compressible = !response.headers.has("content-encoding") && !PACKED_TYPE.test(found.mediaType ?? "");
  const captured = capture(response, compressible);
  return {
    ...found,
    capture: captured instanceof Promise ? await captured : captured,
    // The links of an error page lead to its theme's menu at best, and at worst ever deeper into nowhere.
    links: response.status >= 400 ? [] : restricted(links.toArray(), found.directives, setup),
  };
}

/** Returns what each of the job's readers makes of the body. */
function readContent(job: ParseJob, body: ReadBody, setup: ParserSetup, found: Findings, links: LinkSet): unknown[] {
  const { url, status, headers } = job.response;
  const { essence, charset: declared } = body.media;
  const robots = [...(headers.get("x-robots-tag") ?? [])];
  const own = job.readers.map(([module]) => readers.get(module) as PageReader<unknown, unknown>);
  const source: Source = { job, setup, body, found, links, utf8: undefined, html: undefined };
  let sinks: (TextSink | undefined)[] = [];
  found.mediaType = essence;
  found.type = body.list ? undefined : documentTypeOf(essence);
  if (body.cut) found.note = `only the first ${LIMITS.parsedBytes / 2 ** 20} MiB were read for links`;

  if (body.list) {
    addListedLinks(links, body.list, url);
    found.title = body.list.title;
    if (body.list.cut) found.note = `only part was read: ${body.list.cut}`;
  } else if (found.type === "html") {
    const xml = essence !== "text/html";
    found.charset = detectCharset(body.bytes, { declared, syntax: xml ? "xml" : "html" });
    const bytes = toUtf8(body.bytes, found.charset);
    sinks = own.map((reader) => reader.listen?.(job));
    const text = sinks.reduce(both, undefined);
    const profileAs = own.some((reader) => reader.wantsProfile?.(job)) ? url : undefined;
    const page = scanHtml(bytes, { agent: setup.agent, xml, anchors: job.anchors, text, profileAs });
    source.utf8 = bytes;
    source.html = { page, targets: addHtmlLinks(links, page, url, found.charset) };
    for (const link of job.sent?.links ?? []) links.addTarget(link, link.flags);
    [found.title, found.textBytes, found.shell] = [page.title, page.textBytes, page.shell];
    found.control = page.control;
    robots.push(...page.robots);
    if (page.cut) found.note = `only part was read: ${page.cut}`;
  } else if (essence === "text/css") {
    found.charset = detectCharset(body.bytes, { declared, syntax: "css" });
    addCssLinks(links, decodeText(body.bytes, found.charset), url);
  } else if (found.type === "text") {
    found.charset = detectCharset(body.bytes, { declared, syntax: "text" });
    source.utf8 = toUtf8(body.bytes, found.charset);
  }

  const html = source.html && { bytes: source.utf8!, title: found.title, links: source.html.page.hrefs.length };
  const wall = botWall({ status, headers, html });
  if (wall) throw new FetchError("blocked", `a bot wall (${wall}) answered ${status} in the site's place`);
  for (const value of robots) found.directives |= parseDirectives(value, setup.agent);
  const readings = own.map((reader, at) => reader.read(source, job.readers[at]![1], sinks[at]));
  addHeaderLinks(links, job.response);
  return readings;
}

function both(first: TextSink | undefined, second: TextSink | undefined): TextSink | undefined {
  if (!first || !second) return first ?? second;
  return {
    text(bytes, start, end, zone) {
      first.text(bytes, start, end, zone);
      second.text(bytes, start, end, zone);
    },
    boundary() {
      first.boundary();
      second.boundary();
    },
    media(href) {
      first.media(href);
      second.media(href);
    },
  };
}

/** A document that cannot be read is still fetched and archived. */
async function readDocumentLinks(url: string, body: ReadBody, found: Findings, links: LinkSet): Promise<void> {
  const { readIsolated } = await import("./read-isolated.js");
  try {
    const { title, references } = await readIsolated(url, body, found.charset, "links");
    found.title = title || undefined;
    for (const reference of references) links.add(resolveHeaderUrl(reference.url, url), LinkFlag.Link);
  } catch (error) {
    found.note ??= `its links could not be read: ${errorMessage(error)}`;
  }
}

/** A page that says `nofollow` may still be shown whole, so what it embeds stays wanted. */
function restricted(links: Link[], directives: number, { ignoreRobots }: ParserSetup): Link[] {
  if (!(directives & Directive.NoFollow) || ignoreRobots) return links;
  const followed = LinkFlag.Link | LinkFlag.Feed | LinkFlag.Listed;
  for (const link of links) if (link.flags & followed) link.flags = (link.flags & ~followed) | LinkFlag.Forbidden;
  return links;
}
