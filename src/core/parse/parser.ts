import type { Version } from "../../content/diff/compare.js";
import type { Rewrite } from "../../content/diff/rewrite.js";
import { isFollowed } from "../../content/documents/registry.js";
import type { Shell } from "../../content/html/shell-signs.js";
import { botWall } from "../../content/http/bot-wall.js";
import { documentTypeOf } from "../../content/http/media-type.js";
import { Directive, parseDirectives } from "../../content/robots/directives.js";
import { decodeText, detectCharset, toUtf8 } from "../../content/text/charset.js";
import type { Leads, Wanted } from "../../features/forms/reading/leads.js";
import { profileText, type TextProfile } from "../../features/guards/profile.js";
import { type TopicMatch, TopicReader } from "../../features/topic/reader.js";
import { mergeTerms, type Terms } from "../../features/topic/terms.js";
import type { Difference } from "../../model/changes.js";
import type { DocumentType } from "../../model/document.js";
import { errorMessage } from "../../model/errors.js";
import { FetchError, type FetchFailure, type FetchResponse, header } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { type Link, LinkFlag } from "../../model/links.js";
import { resolveHeaderUrl } from "../../url/resolve.js";
import { type Capture, capture } from "../../warc/capture.js";
import { addCssLinks, addHeaderLinks, addHtmlLinks, addListedLinks } from "./find-links.js";
import { LinkSet } from "./link-set.js";
import { decodedBody, type ReadBody, readBody } from "./read-body.js";
import { readHtml } from "./read-html.js";

/** What stays the same for a whole run. */
export interface ParserSetup {
  agent: string;
  maxSize: number;
  timeoutMs: number;
  ignoreRobots: boolean;
  /** Whether the text of links is needed. */
  anchors: boolean;
  guards: boolean;
  region: string | undefined;
  /** Undefined unless `--script-links` or `--forms` is set. */
  surfacing?: Wanted;
}

export interface ParseJob {
  response: FetchResponse;
  /** The `LinkFlag` bits of the URL that was fetched. */
  flags: number;
  /** See `Hints`. */
  base?: string;
  /** The crawl's topic. */
  terms?: Terms;
  /** The version to compare a successful answer with. */
  previous?: Version;
  /** For a rendered document, what it has beyond its own markup. */
  inherited?: { links: Link[]; directives: number };
}

interface Findings {
  mediaType: string | undefined;
  charset: string | undefined;
  type: DocumentType | undefined;
  title: string | undefined;
  directives: number;
  note: string | undefined;
  profile: TextProfile | undefined;
  relevance: number | undefined;
  /** What a page of `--like` is about. */
  exampleTerms: Terms | undefined;
  /** See `ScannedPage`. */
  textBytes: number;
  shell: Shell | undefined;
  leads?: Leads;
}

/** All that the crawl needs from a response, as plain values. */
export interface ParsedPage extends Findings {
  kind: "analysis";
  capture: Capture;
  /** Where a redirect leads, if that is an http or https URL. Its one link is then to this. */
  location: string | undefined;
  /** From the previous version, if it differs in a way that counts. */
  difference: Difference | undefined;
  /** Set if that is more than an edit. */
  rewrite: Rewrite | undefined;
  links: Link[];
}

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const PACKED_TYPE = /^(image\/(?!svg|bmp)|audio\/|video\/|font\/woff)|zip|compress|x-(xz|bzip|7z|rar)|zstd|pdf$/;

export function redirectTarget(response: FetchResponse): string | undefined {
  const location = REDIRECTS.has(response.status) ? header(response, "location") : undefined;
  return location ? resolveHeaderUrl(location, response.url) : undefined;
}

/** Turns bytes into values. It runs on any thread, and touches nothing but a spooled body's files. */
export async function parse(job: ParseJob, setup: ParserSetup): Promise<ParsedPage | FetchFailure> {
  const { response, flags } = job;
  const links = new LinkSet();
  const location = redirectTarget(response);
  const found: Findings = {
    mediaType: undefined,
    charset: undefined,
    type: undefined,
    title: undefined,
    directives: job.inherited?.directives ?? 0,
    note: undefined,
    profile: undefined,
    relevance: undefined,
    exampleTerms: undefined,
    textBytes: 0,
    shell: undefined,
  };
  if (location) links.add(location, LinkFlag.Redirect | (flags & LinkFlag.Sitemap));
  else {
    try {
      const expectList = (flags & (LinkFlag.Sitemap | LinkFlag.Feed)) !== 0;
      const code = setup.surfacing?.scriptLinks ? (flags & LinkFlag.Script ? "any" : "typed") : undefined;
      const read = readBody(response, { expectList, code, maxSize: setup.maxSize, timeoutMs: setup.timeoutMs });
      const body = read instanceof Promise ? await read : read;
      readContent(job, body, setup, found, links);
      if (setup.surfacing && response.status < 300) {
        body.bytes = Buffer.from(body.bytes);
        await readLeads(job, body, setup, found);
      }
      if (isFollowed(found.type) && response.status < 300 && !(flags & LinkFlag.Sitemap)) {
        await readDocumentLinks(response.url, { ...body, bytes: Buffer.from(body.bytes) }, found, links);
      }
    } catch (error) {
      if (error instanceof FetchError) return error.failure;
      throw error;
    }
  }
  const compressible = !response.headers.has("content-encoding") && !PACKED_TYPE.test(found.mediaType ?? "");
  // Waiting here also lets the other answers of a batch be read, so that all are then captured in a row.
  const compared = await (job.previous && differenceFrom(job.previous, response, setup.region));
  const captured = capture(response, compressible);
  return {
    kind: "analysis",
    ...found,
    difference: compared?.difference,
    rewrite: compared?.rewrite,
    capture: captured instanceof Promise ? await captured : captured,
    location,
    // The links of an error page lead to its theme's menu at best, and at worst ever deeper into nowhere.
    links: response.status >= 400 ? [] : restricted(links.toArray(), found.directives, setup),
  };
}

function readContent(job: ParseJob, body: ReadBody, setup: ParserSetup, found: Findings, links: LinkSet): void {
  const { response } = job;
  const topicReader = job.terms && response.status < 300 ? new TopicReader() : undefined;
  const { url, status, headers } = response;
  const { essence, charset: declared } = body.media;
  const robots = [...(headers.get("x-robots-tag") ?? [])];
  let html: Parameters<typeof botWall>[0]["html"];
  found.mediaType = essence;
  found.type = body.list ? undefined : documentTypeOf(essence);
  if (body.cut) found.note = `only the first ${LIMITS.parsedBytes / 2 ** 20} MiB were read for links`;

  if (body.list) {
    addListedLinks(links, body.list, url);
    const match = topicReader?.against(job.terms!, "");
    if (match) for (const link of links.toArray()) link.cues = match.cuesOf(link.url);
    found.title = body.list.title;
    if (body.list.cut) found.note = `only part was read: ${body.list.cut}`;
  } else if (found.type === "html") {
    const xml = essence !== "text/html";
    found.charset = detectCharset(body.bytes, { declared, syntax: xml ? "xml" : "html" });
    const bytes = toUtf8(body.bytes, found.charset);
    const options = { agent: setup.agent, xml, anchors: setup.anchors || topicReader !== undefined, text: topicReader };
    const { page, profile } = readHtml(bytes, options, setup.guards && status === 200 ? url : undefined);
    addHtmlLinks(links, page, url, found.charset, topicReader && matchTopic(topicReader, job, page.title, found));
    for (const link of job.inherited?.links ?? []) links.addTarget(link, link.flags);
    found.profile = profile;
    found.textBytes = page.textBytes;
    found.shell = page.shell;
    robots.push(...page.robots);
    found.title = page.title;
    if (page.cut) found.note = `only part was read: ${page.cut}`;
    html = { bytes, title: page.title, links: page.hrefs.length };
  } else if (essence === "text/css") {
    found.charset = detectCharset(body.bytes, { declared, syntax: "css" });
    addCssLinks(links, decodeText(body.bytes, found.charset), url);
  } else if (found.type === "text") {
    found.charset = detectCharset(body.bytes, { declared, syntax: "text" });
    const bytes = toUtf8(body.bytes, found.charset);
    if (setup.guards) found.profile = profileText(url, bytes);
    topicReader?.text(bytes, 0, bytes.length, 0);
    if (topicReader) matchTopic(topicReader, job, undefined, found);
  }

  const wall = botWall({ status, headers, html });
  if (wall) throw new FetchError("blocked", `a bot wall (${wall}) answered ${status} in the site's place`);
  addHeaderLinks(links, response);
  for (const value of robots) found.directives |= parseDirectives(value, setup.agent);
}

async function readLeads(job: ParseJob, body: ReadBody, setup: ParserSetup, found: Findings): Promise<void> {
  if (body.list || (found.directives & Directive.NoFollow && !setup.ignoreRobots)) return;
  const { leadsOf } = await import("../../features/forms/reading/leads.js");
  const { response, flags, base } = job;
  const { bytes, media } = body;
  const charset = found.charset ?? detectCharset(bytes, { declared: media.charset, syntax: "text" });
  const source = {
    url: response.url,
    flags,
    base,
    bytes,
    charset,
    isHtml: found.type === "html",
    mediaType: media.essence,
  };
  found.leads = leadsOf(source, setup.surfacing!);
  if (!found.leads?.isListing) return;
  found.directives |= Directive.NoIndex;
  found.note ??= "a list of a form's results, which search and exports leave out";
}

async function differenceFrom(
  previous: Version,
  response: FetchResponse,
  region: string | undefined,
): Promise<Partial<Pick<ParsedPage, "difference" | "rewrite">>> {
  const { comparison } = await import("../../content/diff/compare.js");
  const body = await decodedBody(response, LIMITS.parsedBytes);
  const { difference, rewrite } = comparison(previous, { ...response, body }, region);
  // Two bodies that are too long to compare whole are known to differ somewhere.
  return { difference: difference ?? (body.length === LIMITS.parsedBytes ? {} : undefined), rewrite };
}

function matchTopic(
  reader: TopicReader,
  { terms, flags }: ParseJob,
  title: string | undefined,
  found: Findings,
): TopicMatch {
  if (flags & LinkFlag.Example) found.exampleTerms = reader.asExample(title ?? "");
  const match = reader.against(found.exampleTerms ? mergeTerms(terms!, found.exampleTerms) : terms!, title ?? "");
  found.relevance = match.relevance;
  return match;
}

/** A document that cannot be read is still fetched and archived. */
async function readDocumentLinks(url: string, body: ReadBody, found: Findings, links: LinkSet): Promise<void> {
  const { documentLinks } = await import("./document-links.js");
  try {
    const { title, references } = await documentLinks(url, body, found.charset);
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
