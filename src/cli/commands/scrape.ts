// The commands that keep nothing.

import { existsSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { CONTENT_OPTIONS, MAP_CRAWL_OPTIONS, MAP_OPTIONS, SCRAPE_CRAWL_OPTIONS } from "../../api/scrape/options.js";
import type { Scraped, ScrapeOptions } from "../../api/scrape/scrape.js";
import { InputError, ScrapeError } from "../../model/errors.js";
import { type FlagTable, takeOptions } from "../../model/options.js";
import { parseSeed, quoteUrl } from "../../url/seed.js";
import { defineCommand, type Invocation } from "../command.js";
import { EXIT, log, print, printJson, warn, write } from "../output.js";

const FORMATS = ["markdown", "text", "html", "links", "screenshot"] as const;
type Format = (typeof FORMATS)[number];

const OPTIONS = {
  format: {
    type: FORMATS,
    takes: "kind",
    default: "markdown",
    help: "markdown (default), text, html, links, or screenshot for a PNG",
  },
  wholePage: CONTENT_OPTIONS.wholePage,
  base: {
    takes: "url",
    parse: (value): string => parseSeed(String(value)).href,
    help: "the address that a saved file came from, for its relative links",
  },
} as const satisfies FlagTable;

function refuseCrawl({ globals }: Invocation, command: string): void {
  const flag = (["dir", "db"] as const).find((name) => globals[name] !== undefined);
  if (flag) throw new InputError(`${command} keeps nothing, so it takes no --${flag}. To keep pages: dragline crawl`);
}

/** A name such as `example.com` is a file only if there is one. */
function isFile(argument: string): boolean {
  if (/^[a-z]+:\/\//i.test(argument)) return /^file:/i.test(argument);
  return /^(-$|[./\\~]|[a-z]:[\\/])|^[^/]*\.(html?|pdf|txt|md|docx|xlsx|pptx|epub)$|^[^/.:]+\//i.test(argument)
    ? !/^localhost\//i.test(argument)
    : existsSync(argument) && !statSync(argument).isDirectory();
}

function pathOf(file: string): string {
  try {
    return /^file:/i.test(file) ? fileURLToPath(file) : file;
  } catch {
    throw new InputError(`${quoteUrl(file)} names no file on this machine. Give the file's path.`);
  }
}

async function* resultsOf(
  args: string[],
  base: string | undefined,
  options: ScrapeOptions,
): AsyncIterable<Scraped | ScrapeError> {
  const urls = args.filter((argument) => !isFile(argument));
  if (base !== undefined && urls.length > 0)
    throw new InputError(`--base is for saved files, and ${quoteUrl(urls[0]!)} is none.`);
  const files = new Map(args.filter(isFile).map((each) => [each, pathOf(each)]));
  const { wholePage, html, signal } = options;
  // A mistyped name is refused before anything is printed.
  for (const path of files.values()) {
    if (path === "-") (await import("node:stream")).addAbortSignal(signal!, process.stdin);
    else await (await import("../../api/inputs/read-input.js")).checkReadable(path, "page");
  }
  const { scrapeAll } = await import("../../api/scrape/scrape.js");
  const pages = scrapeAll(urls, options)[Symbol.asyncIterator]();
  try {
    for (const argument of args) {
      const path = files.get(argument);
      const page =
        path === undefined
          ? (await pages.next()).value
          : await (await import("../../api/scrape/file.js")).scrapeFile(path, base, { wholePage, html });
      signal?.throwIfAborted();
      yield page;
    }
  } finally {
    await pages.return?.();
  }
}

function problemOf(page: Scraped | ScrapeError, format: Format): string | undefined {
  if (page instanceof ScrapeError) return page.message;
  if (page.status >= 300) return `${page.url} answers ${page.status}.`;
  if (format === "screenshot" && !page.screenshot)
    return `${page.url} gave no picture: only a web page that a browser can show has one.`;
  return page.error && `${page.url} cannot be read: ${page.error.replace(/\.$/, "")}.`;
}

async function show(cli: Invocation, page: Scraped, format: Format): Promise<void> {
  const { status, headers, mediaType, rendered, links, source, screenshot, ...row } = page;
  if (page.note) warn(`${page.url} is too large to be read whole: ${page.note}.`);
  const asked = format === "links" ? { links } : { screenshot: screenshot?.toString("base64") };
  if (cli.globals.json) return printJson({ ...row, ...asked });
  if (format === "screenshot") return write(screenshot!);
  const content = format === "links" ? links.join("\n") : page[format]!.trimEnd();
  if (content === "") return cli.note(`${page.url} has no ${format === "links" ? "links" : "text"}.`);
  const isNamed = cli.args.length > 1 && format !== "links";
  await print(isNamed ? `<!-- ${page.url} -->\n\n${content}\n` : content);
}

export const scrape = defineCommand({
  description: "print a page, a document or a saved file as Markdown, and keep nothing",
  argument: ["<url...>", "URLs, files, or - for standard input"],
  options: OPTIONS,
  // The picture is asked for with --format.
  crawlOptions: SCRAPE_CRAWL_OPTIONS.filter((name) => name !== "screenshots"),
  isCasual: true,
  notes: `
It obeys robots.txt, and runs a page in a browser if that looks needed. It exits 1 if a URL gives an error page or
cannot be read. With --json it prints the rows of \`export jsonl\`.

Examples:
  dragline scrape https://example.com/post
  dragline scrape report.pdf --format text
  dragline map example.com | xargs dragline scrape --json`,
  async run(cli, given, flags) {
    refuseCrawl(cli, "scrape");
    const [{ format, wholePage, base }] = takeOptions(OPTIONS, given);
    if (format === "screenshot" && !cli.globals.json && (cli.args.length > 1 || process.stdout.isTTY))
      throw new InputError("A screenshot is a PNG file. Give one URL and add > page.png, or add --json for base64.");
    await cli.cancellable(undefined, async ({ signal, onWarning }) => {
      const options = {
        ...flags,
        wholePage,
        html: format === "html",
        screenshots: format === "screenshot",
        signal,
        onWarning,
      };
      for await (const page of resultsOf(cli.args, base, options)) {
        const problem = problemOf(page, format);
        if (problem) {
          log(`error: ${problem}`);
          process.exitCode = EXIT.failed;
        } else await show(cli, page as Scraped, format);
      }
    });
  },
});

export const map = defineCommand({
  description: "list a site's pages as they are found, sitemaps first, and keep nothing",
  argument: ["<url...>", "where to start; without a scheme, https is meant"],
  options: MAP_OPTIONS,
  crawlOptions: MAP_CRAWL_OPTIONS,
  isCasual: true,
  notes: `
The pages of a sitemap are listed at once, as it names them. The site is then crawled for the others.

Examples:
  dragline map https://example.com/docs/
  dragline map example.com --include '/blog/*' --limit 100`,
  async run(cli, own, flags) {
    refuseCrawl(cli, "map");
    const { mapSite } = await import("../../api/scrape/map.js");
    await cli.interruptible(async ({ signal, onWarning }) => {
      for await (const page of mapSite(cli.args, { ...flags, ...own, signal, onWarning }))
        await (cli.globals.json ? printJson(page) : print(page.url));
      if (signal.aborted) process.exitCode = EXIT.interrupted;
    });
  },
});
