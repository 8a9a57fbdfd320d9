import { folderOf, originOf, percentEncoded, serialise, urlKey, withoutRoute } from "./key.js";

/** A path and query that the URL parser would leave as they are: no scheme, no dot segment, nothing to escape. */
const PLAIN = /(?:[\w$&+,;=@~!*()-][\w$&+,;=@~!*().%-]*(?:\/|(?=\?)|$))*(?:\?[\w$&+,;=@~!*().%/:?-]*)?$/y;
const MAX_PLAIN_LENGTH = 2000;

export interface Target {
  url: string;
  key: string;
}

const REMEMBERED = 30_000;
/**
 * What each reference last resolved to, and from which folder. A site's pages repeat one another's links, and to get
 * the same strings again spares joining, checking and hashing them.
 */
const remembered = new Map<string, Target & { from: string; level: number }>();
/** The level of a reference that is whole in itself. */
const ABSOLUTE = -1;
const ROOT = 1 << 20;

/** Resolves the references of one document as the URL Standard does. */
export class LinkResolver {
  readonly #base: string;
  readonly #encodeQuery: ((query: string) => string) | undefined;
  /** The base's folder and each one above it, up to the root. */
  readonly #folders: string[] = [];
  /** How many folders up the last plain reference went. */
  #level = 0;

  /** `base` is serialised. `encodeQuery` is for a document in a legacy charset, whose queries are sent in it. */
  constructor(base: string, encodeQuery?: (query: string) => string) {
    this.#base = base;
    this.#encodeQuery = encodeQuery;
    const origin = originOf(base);
    const folder = folderOf(withoutRoute(base));
    for (let end = folder.length; end > 0; end = end > 1 ? folder.lastIndexOf("/", end - 2) + 1 : 0) {
      this.#folders.push(origin + folder.slice(0, end));
    }
  }

  /** The URL to send, or undefined for a reference that is invalid or not http or https. */
  resolve(href: string): string | undefined {
    return this.resolvePlain(href) ?? this.#resolveFully(href);
  }

  /** The same as `resolve`, with the URL's key. */
  target(href: string): Target | undefined {
    const known = remembered.get(href);
    if (known && (known.level === ABSOLUTE || known.from === this.#folderAt(known.level))) return known;
    const plain = this.resolvePlain(href);
    const url = plain ?? this.#resolveFully(href);
    if (url === undefined) return undefined;
    const level = plain ? this.#level : ABSOLUTE;
    const target = { url, key: urlKey(url), from: plain ? this.#folderAt(level) : "", level };
    // What a query becomes depends on the page's charset.
    if (plain || (href.length <= MAX_PLAIN_LENGTH && /^https?:\/\/[ -~]*$/.test(href))) {
      if (remembered.size >= REMEMBERED) remembered.clear();
      remembered.set(href, target);
    }
    return target;
  }

  #folderAt(level: number): string {
    return this.#folders[Math.min(level, this.#folders.length - 1)]!;
  }

  /** Most links are plain relative paths, which need only be joined to a folder. Undefined for any other. */
  resolvePlain(href: string): string | undefined {
    let start = 0;
    let level = 0;
    if (href.startsWith("/")) {
      start = 1;
      level = ROOT;
    } else {
      for (; href.startsWith("../", start); start += 3) level++;
      if (start === 0 && (href === "" || href.startsWith("?"))) return undefined;
    }
    PLAIN.lastIndex = start;
    if (href.length > MAX_PLAIN_LENGTH || !PLAIN.test(href)) return undefined;
    this.#level = level;
    return this.#folderAt(level) + href.slice(start);
  }

  #resolveFully(href: string): string | undefined {
    const url = URL.parse(this.#encodeQuery ? this.#withEncodedQuery(href) : href, this.#base);
    return url ? serialise(url) : undefined;
  }

  #withEncodedQuery(href: string): string {
    const parts = /^([^?#]*\?)([^#]*)/.exec(href.trim().replace(/[\t\n\r]/g, ""));
    return parts ? parts[1] + this.#encodeQuery!(parts[2]!) : href;
  }
}

/** Resolves a URL from a header. Browsers pass its bytes on as they are, whatever their charset. */
export function resolveHeaderUrl(value: string, base: string): string | undefined {
  const escaped = value.replace(/[\x80-\xff]/g, percentEncoded);
  const url = URL.parse(escaped, base);
  return url ? serialise(url) : undefined;
}
