import { documentTypeOf, isWritten } from "../../content/documents/registry.js";
import type { RunPlan } from "../../core/context.js";
import { header } from "../../model/fetcher.js";
import { LinkFlag } from "../../model/links.js";
import type { Root, UrlRecord } from "../../model/records.js";
import type { Settings } from "../../model/settings.js";
import { domainOf, siteOf } from "../../url/domain.js";
import { folderOf, MISSING_PAGE, originOf, targetOf, urlKey, withoutRoute } from "../../url/key.js";
import { ownFolder, Scope } from "../../url/scope.js";
import { assetExtension } from "../../url/shapes.js";
import { parseFields } from "../../warc/reader.js";
import type { Listed } from "./catalogue.js";
import type { ArchivedPage } from "./replay.js";

/**
 * Works out the seeds and settings of runs whose files do not state them, from what those runs fetched. In doubt it
 * takes the narrower scope, and a seed that is trusted with nothing.
 */
export class Inference {
  readonly seeds: Root[] = [];
  readonly settings: Partial<Settings> = {};
  /** The flags that the requests must have been made with. */
  readonly credentials = new Set<string>();
  readonly #scope = new Scope("prefix");
  readonly #domains = new Set<string>();
  #isFirstRequest = true;

  knowRoots(roots: readonly Root[]): void {
    for (const root of roots) {
      this.#scope.add({ ...root, folder: root.folder ?? folderOf(urlKey(root.url)) });
      this.#domains.add(domainOf(originOf(root.url)));
    }
  }

  /** Takes the fields of a warcinfo record. */
  beginRun({ robots, "http-header-user-agent": agent }: Record<string, string>): void {
    const [, name, contact] = /^(.*?)(?: \(\+(.*)\))?$/.exec(agent ?? "")!;
    if (robots) this.settings.ignoreRobots = robots === "ignore" || undefined;
    if (name) Object.assign(this.settings, { userAgent: /^dragline\/\S+$/.test(name) ? undefined : name, contact });
    this.#isFirstRequest = true;
  }

  /** A cookie that is sent before any could be set is the user's. */
  seeRequest(request: string): void {
    for (const name of secretsIn(request)) {
      if (name !== "cookie")
        this.credentials.add(name === "authorization" ? "--user or an Authorization --header" : `--header ${name}`);
      else if (this.#isFirstRequest) this.credentials.add("--cookies");
    }
    this.#isFirstRequest = false;
  }

  /** Explains why a page was fetched. `hasSettings`: those are known, and only seeds are missing. */
  isSeed({ url, response }: ArchivedPage, known: UrlRecord | undefined, hasSettings: boolean): boolean {
    const [key, origin, flags] = [urlKey(url), originOf(url), known?.flags ?? 0];
    if (flags & LinkFlag.Seed) this.knowRoots([{ url, source: "landing" }]);
    if (known && known.state !== "skipped") return false;
    const isAsset = known && ((flags & LinkFlag.Embed && !(flags & LinkFlag.Link)) || assetExtension(url));
    if (isAsset && !hasSettings) this.settings.assets = true;
    if (isAsset || flags & LinkFlag.Redirect || this.#scope.has(key, origin)) return false;
    if (known && !hasSettings && this.#domains.has(domainOf(origin))) {
      this.settings.scope = this.#scope.hasRootAt(origin) ? (this.settings.scope ?? "host") : "domain";
      return false;
    }
    const isFirst = this.#domains.size === 0;
    const isPage = response.status >= 300 || /html/i.test(header(response, "content-type") ?? "");
    if (!isFirst && !isPage) return false;
    // The owner's seeds are sent credentials, and no origin may get any that did not get them before.
    const wentWithout = this.credentials.size > 0 && secretsIn(response.requestHead).length === 0;
    const seed: Root = { url, source: isFirst || !(known || wentWithout) ? "listed" : "guest" };
    this.seeds.push(seed);
    // Where a seed redirects, its landing place says what its folder is.
    this.knowRoots([{ ...seed, folder: header(response, "location") ? ownFolder(url) : undefined }]);
    return true;
  }
}

function secretsIn(request: string): string[] {
  return [...parseFields(request)].flatMap(([name, values]) => (values.includes("[redacted]") ? name : []));
}

/** What is known of an imported response without reading its body. */
export type Sighting = Pick<Listed, "url" | "status" | "mediaType" | "request">;

/**
 * The seeds that bring the hosts of imported pages into a crawl's scope: of each, the page with the shortest URL. They
 * are a guest's, since an archive may name any host. In a crawl that is signed in, a host of its own is not widened.
 */
export function seedsFor(
  sightings: Iterable<Sighting>,
  { roots, settings, signedIn }: Pick<RunPlan, "roots" | "settings" | "signedIn">,
): Root[] {
  const scope = new Scope(settings.scope);
  for (const root of roots) scope.add(root);
  const bySite = new Map<string, string>();
  let first: string | undefined;
  for (const { url: named, status, mediaType, request } of sightings) {
    const [url, origin] = [withoutRoute(named), originOf(named)];
    if (targetOf(url) === "/robots.txt" || url.includes(`/${MISSING_PAGE}`)) continue;
    first ??= url;
    const type = documentTypeOf((mediaType ?? "text/html").replace(/\s*;.*/, "").toLowerCase());
    // A browser says what it loads as a part of another page.
    const isPart = /^sec-fetch-dest: (?!document)/im.test(request ?? "");
    if (status! >= 300 || isPart || !isWritten(type)) continue;
    if (scope.has(urlKey(url), origin) || (signedIn && scope.hasRootAt(origin))) continue;
    if (url.length < (bySite.get(siteOf(origin))?.length ?? Infinity)) bySite.set(siteOf(origin), url);
  }
  // A crawl without any seed could not be run.
  const urls = bySite.size + roots.length === 0 && first ? [first] : [...bySite.values()];
  return urls.map((url) => ({ url, source: "guest", folder: "/" }));
}
