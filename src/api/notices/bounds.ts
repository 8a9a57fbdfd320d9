import { productToken } from "../../content/robots/product-token.js";
import { disallowingRule, parseRobots } from "../../content/robots/robots.js";
import { LinkFlag } from "../../model/links.js";
import type { Root } from "../../model/records.js";
import type { Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { userAgentOf } from "../../net/identity.js";
import { hostOf, originOf, targetOf, urlKey } from "../../url/key.js";
import { crawlRules, judge, type Rule } from "../../url/rules.js";
import { Scope } from "../../url/scope.js";
import { wasSignedIn } from "../settings/credentials.js";
import { storedSettings } from "../settings/stored.js";

/** What a stored crawl would take, as of one moment. It makes no request. */
export class Bounds {
  readonly settings: Settings;
  readonly roots: readonly Root[];
  readonly agent: string;
  readonly #store: StoreReader;
  readonly #rules: readonly Rule[];
  readonly #seedHosts: ReadonlySet<string>;

  static async of(store: StoreReader): Promise<Bounds> {
    return new Bounds(store, await storedSettings(store), await store.roots(), await wasSignedIn(store));
  }

  private constructor(store: StoreReader, settings: Settings, roots: readonly Root[], signedIn: boolean) {
    const scope = new Scope(settings.ascend && settings.scope === "prefix" ? "host" : settings.scope);
    for (const root of roots) scope.add(root);
    this.settings = settings;
    this.roots = roots;
    this.agent = productToken(userAgentOf(settings));
    this.#store = store;
    this.#rules = crawlRules(settings, scope, signedIn, []);
    this.#seedHosts = new Set(roots.flatMap(({ url, source }) => (source === "landing" ? [] : hostOf(originOf(url)))));
  }

  /** Those of one host's URLs that are wanted. None is, unless the host is a seed's or the crawl has been there. */
  async admitted(host: string, urls: readonly string[]): Promise<string[]> {
    const [visited] = await this.#store.hosts([host]);
    if (!visited?.pages && !this.#seedHosts.has(host)) return [];
    const files = this.settings.ignoreRobots ? [] : Object.entries(visited?.robots ?? {});
    const robots = new Map(
      files.map(([origin, { text }]) => [origin, parseRobots(Buffer.from(text, "latin1"), this.agent)]),
    );
    const known = new Map((await this.#store.find(urls.map(urlKey))).map((record) => [record.key, record]));
    return urls.filter((url) => {
      const [key, origin] = [urlKey(url), originOf(url)];
      const [record, file] = [known.get(key), robots.get(origin)];
      if (record?.state === "skipped" || (file && disallowingRule(file, targetOf(url)))) return false;
      // A new URL counts as one that a sitemap lists.
      const fresh = { url, key, origin, flags: LinkFlag.Listed, depth: 1, chain: undefined, hints: undefined };
      return !judge(this.#rules, record ?? { ...fresh, auxiliary: false });
    });
  }
}
