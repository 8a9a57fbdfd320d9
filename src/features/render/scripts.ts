import { BUILDS } from "../../content/html/shell-signs.js";
import { asBuffer } from "../../content/http/byte-source.js";
import type { RunContext } from "../../core/context.js";
import type { Fetched } from "../../core/outcome.js";
import type { ParsedPage } from "../../core/parse/parser.js";
import { LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import type { Resource, SubRequest } from "../../model/renderer.js";
import { domainOf } from "../../url/domain.js";
import { originOf, pathOf } from "../../url/key.js";
import { Loads, type SubRequests } from "./sub-requests.js";

const SCRIPTS_KEPT = 10_000;
const UNUSED_KEPT = 4;
/** Of one origin's pages. A site with more gives each page its own, and those are taken to build. */
const MAX_READ = 32;
/** A library adds nothing by itself. It opens with its version, or offers itself to a module loader. */
const LIBRARY = /^\s*\/\*[!*][^/]{0,200}\bv?\d+\.\d+\.\d+|\bdefine\.amd\b/;
const OPENING = 600;
/** A script that sets text, or leaves the work to a module. */
const ALSO_BUILDS =
  /\.(?:textContent|innerText|outerHTML)\s*\+?=[^=]|\.(?:prepend|after|before|replaceWith|insertAdjacent\w+)\(|\bimport\s*[\w{*("']/;

export function mayBuild(script: Uint8Array): boolean {
  const code = asBuffer(script).toString("latin1");
  return !LIBRARY.test(code.slice(0, OPENING)) && (BUILDS.test(code) || ALSO_BUILDS.test(code));
}

export function scriptsOf({ links }: ParsedPage): string[] {
  const scripts: string[] = [];
  for (const { flags, url } of links) if (flags & LinkFlag.Embed && /\.m?js$/.test(pathOf(url))) scripts.push(url);
  return scripts;
}

/**
 * For a page that shows no sign, tells whether one of its site's own scripts could add to it. Reading each script once
 * is far cheaper than a browser, and spares it for sites whose scripts only fold menus and sort tables.
 */
export class Scripts {
  readonly #run: RunContext;
  readonly #subRequests: SubRequests;
  /** By URL, without its query. */
  readonly #verdicts = new Lru<string, boolean | Promise<boolean>>(SCRIPTS_KEPT);
  /** By URL, those that may build, until the browser asks for them. */
  readonly #unused = new Lru<string, Resource>(UNUSED_KEPT);
  readonly #readFor = new Lru<string, number>(SCRIPTS_KEPT);

  constructor(run: RunContext, subRequests: SubRequests) {
    this.#run = run;
    this.#subRequests = subRequests;
  }

  mayAddTo(page: Fetched): boolean | Promise<boolean> {
    const scripts = scriptsOf(page.parsed);
    if (scripts.some((url) => this.#verdicts.get(nameOf(url)) === true)) return true;
    for (const url of scripts) {
      const verdict = this.#verdicts.get(nameOf(url)) ?? this.#read(url, page);
      // One at a time, since the first that may build settles it.
      if (verdict) return verdict === true || verdict.then(() => this.mayAddTo(page));
    }
    return false;
  }

  /** Loads a script for the browser, so that none is fetched for both that and a verdict. */
  async load(request: SubRequest, loads: Loads): Promise<Resource | undefined> {
    const { url, anonymous } = request;
    const script = (anonymous ? undefined : this.#unused.get(url)) ?? (await this.#subRequests.load(request, loads));
    this.#unused.delete(url);
    if (script?.status === 200 && this.#verdicts.get(nameOf(url)) === undefined)
      this.#verdicts.set(nameOf(url), mayBuild(script.body));
    return script;
  }

  #read(url: string, { entry, response }: Fetched): boolean | Promise<boolean> {
    if (domainOf(originOf(url)) !== domainOf(entry.origin)) return false;
    const count = (this.#readFor.get(entry.origin) ?? 0) + 1;
    if (count > MAX_READ) return true;
    this.#readFor.set(entry.origin, count);
    const { frontier, requester } = this.#run;
    const headers: SubRequest["headers"] = [
      ["Accept", "*/*"],
      ["Referer", response.url],
    ];
    const request: SubRequest = {
      url,
      method: "GET",
      headers,
      anonymous: false,
      kind: "script",
      signal: requester.stopped,
    };
    const loads = new Loads(entry, frontier.hosts.queueOf(entry.origin)!.endpoint);
    const verdict = this.#subRequests.load(request, loads).then((script) => {
      // Where a redirect leads, the browser will see.
      const builds = script !== undefined && script.status < 400 && (script.status >= 300 || mayBuild(script.body));
      this.#verdicts.set(nameOf(url), builds);
      if (builds && originOf(url) === entry.origin) this.#unused.set(url, script);
      return builds;
    });
    this.#verdicts.set(nameOf(url), verdict);
    return verdict;
  }
}

function nameOf(url: string): string {
  return url.split("?", 1)[0]!;
}
