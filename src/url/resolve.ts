import { folderOf, originOf, serialise } from "./key.js";

/** A path and query that the URL parser would leave as they are: no scheme, no dot segment, nothing to escape. */
const PLAIN = /(?:[\w$&+,;=@~!*()-][\w$&+,;=@~!*().%-]*(?:\/|(?=\?)|$))*(?:\?[\w$&+,;=@~!*().%/:?-]*)?$/y;
const LONGEST_PLAIN = 2000;

/** Resolves the references of one document as the URL Standard does. */
export class LinkResolver {
  readonly #base: string;
  readonly #encodeQuery: ((query: string) => string) | undefined;
  /** The base's folder and each one above it, up to the root. */
  readonly #folders: string[] = [];

  /** `base` is serialised. `encodeQuery` is for a document in a legacy charset, whose queries are sent in it. */
  constructor(base: string, encodeQuery?: (query: string) => string) {
    this.#base = base;
    this.#encodeQuery = encodeQuery;
    const origin = originOf(base);
    const folder = folderOf(base);
    for (let end = folder.length; end > 0; end = end > 1 ? folder.lastIndexOf("/", end - 2) + 1 : 0) {
      this.#folders.push(origin + folder.slice(0, end));
    }
  }

  /** The URL to send, or undefined for a reference that is invalid or not http or https. */
  resolve(href: string): string | undefined {
    return this.#resolvePlain(href) ?? this.#resolveFully(href);
  }

  /** Most links are plain relative paths, which need only be joined to a folder. */
  #resolvePlain(href: string): string | undefined {
    const top = this.#folders.length - 1;
    let start = 0;
    let level = 0;
    if (href.startsWith("/")) {
      start = 1;
      level = top;
    } else {
      for (; href.startsWith("../", start); start += 3) level++;
      if (start === 0 && (href === "" || href.startsWith("?"))) return undefined;
    }
    PLAIN.lastIndex = start;
    if (href.length > LONGEST_PLAIN || !PLAIN.test(href)) return undefined;
    return this.#folders[Math.min(level, top)] + href.slice(start);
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
  const escaped = value.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const url = URL.parse(escaped, base);
  return url ? serialise(url) : undefined;
}
