import type { CrawlUrl } from "../../core/crawl-url.js";
import { defineFeature, type Feature, type PageRequest } from "../../core/feature.js";
import type { Fetched } from "../../core/outcome.js";
import { LinkFlag } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import { unescaped } from "../../url/key.js";
import { isToken } from "../../url/patterns.js";

const MAX_PARAMETERS = 10_000;

/** A cookie that repeats a parameter of the URL that set it. */
interface Echo {
  line: string;
  parameter: string;
  value: string;
  keep(line: string): void;
}

const parametersOf = (url: string): URLSearchParams => new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]);
const wordsOf = (text: string): string => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;

function repeats(line: string, parameter: string, value: string): boolean {
  const pair = wordsOf(unescaped(line.split(";", 1)[0]!));
  // A longer name may be part of the cookie's, as "lang" is of "site_language".
  const name = parameter.length > 2 ? wordsOf(parameter).trim() : wordsOf(parameter);
  return !isToken(value) && pair.includes(name) && pair.includes(wordsOf(value));
}

/**
 * Keeps a link that switches the language, the theme or the currency from changing all the pages after it. Its cookie
 * repeats a parameter that is seen with other values too. That of a gate, which the site's pages need, has only one.
 */
class Preferences implements Feature {
  /** By origin and parameter: the one value that is known, or null for several. */
  readonly #values = new Lru<string, string | null>(MAX_PARAMETERS);
  /** Of those, the ones whose cookie has been kept: on trial, or for good. */
  readonly #kept = new Lru<string, "trial" | "meant">(MAX_PARAMETERS);
  readonly #held = new WeakMap<PageRequest, Echo[]>();

  /** What a seed or the site's own redirect chooses is meant. */
  beforeFetch({ url, origin, flags, chain }: CrawlUrl, request: PageRequest): void {
    if (!url.includes("?")) return;
    const isMeant = Boolean(flags & LinkFlag.Seed || chain);
    request.onCookie = (line, keep) => {
      const echoes = [...parametersOf(url)]
        .filter(([parameter, value]) => repeats(line, parameter, value))
        .map(([parameter, value]) => ({ line, parameter, value, keep }));
      for (const { parameter } of isMeant ? echoes : []) this.#kept.set(`${origin} ${parameter}`, "meant");
      if (isMeant || echoes.length === 0) keep(line);
      else this.#held.set(request, [...(this.#held.get(request) ?? []), ...echoes]);
    };
  }

  afterParse(page: Fetched, request: PageRequest): Fetched {
    const echoes = this.#held.get(request);
    if (!echoes) return page;
    const { origin } = page.entry;
    const links = page.parsed.links
      .filter(({ url }) => url.startsWith(`${origin}/`))
      .map(({ url }) => parametersOf(url));
    const switching = new Set(
      echoes.filter((echo) => this.#hasOtherValues(origin, echo, links)).map(({ line }) => line),
    );
    for (const { line, parameter, keep } of echoes) {
      const key = `${origin} ${parameter}`;
      if (!switching.has(line)) {
        keep(line);
        // A cookie with a token in it may be the session, which must not be taken back.
        if (!this.#kept.get(key) && !wordsOf(line.split(";", 1)[0]!).split(" ").some(isToken))
          this.#kept.set(key, "trial");
      } else if (this.#kept.get(key) === "trial") {
        keep(`${line}; Max-Age=0`);
        this.#kept.delete(key);
      }
    }
    return page;
  }

  #hasOtherValues(origin: string, { parameter, value }: Echo, links: readonly URLSearchParams[]): boolean {
    const key = `${origin} ${parameter}`;
    const known = this.#values.get(key);
    const isLinked = links.some((link) => (link.get(parameter) ?? value) !== value);
    const hasOthers = isLinked || (known !== undefined && known !== value);
    this.#values.set(key, hasOthers ? null : value);
    return hasOthers;
  }
}

export const preferences = defineFeature({ options: {}, create: () => new Preferences() });
