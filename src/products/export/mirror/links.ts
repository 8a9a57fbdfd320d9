import { posix } from "node:path";
import { encodeQuery } from "../../../content/text/charset.js";
import { LIMITS } from "../../../model/limits.js";
import { isHashRoute } from "../../../model/renderer.js";
import { pageUrl, urlKey, withoutRoute } from "../../../url/key.js";
import { LinkResolver } from "../../../url/resolve.js";
import type { Relink } from "./references.js";
import type { SavedFile, Targets } from "./targets.js";

interface Followed {
  /** Undefined if the reference is right as it stands. */
  text: string | undefined;
  isSaved: boolean;
}

const UNTOUCHED: Followed = { text: undefined, isSaved: false };
const ABSOLUTE = /^\s*https?:\/\//i;
/** What a browser would not take as a plain path from the file's own folder. */
const NOT_A_PATH = /^[\s/]|[:?\\]|\/\/|%2f|%5c/i;

/** The reference from one file of the mirror to another. */
export function pathBetween(from: string, to: string): string {
  return encodeURI(posix.relative(`/${posix.dirname(from)}`, `/${to}`)).replace(/[?#]/g, encodeURIComponent);
}

function leadsFromTo(href: string, from: string, to: string): boolean {
  try {
    return !NOT_A_PATH.test(href) && posix.join(posix.dirname(from), decodeURIComponent(href)) === to;
  } catch {
    return false;
  }
}

/** Says what the references of one file become: a path to what is saved, and else an absolute URL. */
export class Links {
  readonly #targets: Targets;
  readonly #file: SavedFile;
  readonly #queryCharset: string;
  readonly #resolver: LinkResolver;
  /** Shared with the links of the same file under another base. */
  readonly #seen: { borrowsCharset: boolean; references: number };

  constructor(
    targets: Targets,
    file: SavedFile,
    queryCharset = "utf-8",
    base = withoutRoute(file.url),
    seen = { borrowsCharset: false, references: 0 },
  ) {
    this.#targets = targets;
    this.#file = file;
    this.#queryCharset = queryCharset;
    const encode = queryCharset.startsWith("utf-") ? undefined : (query: string) => encodeQuery(query, queryCharset);
    this.#resolver = new LinkResolver(base, encode);
    this.#seen = seen;
  }

  /** Whether the references so far led to a script or style sheet that may be read in this file's charset. */
  get lendsCharset(): boolean {
    return this.#seen.borrowsCharset;
  }

  /** Whether some references were left as they are, since the edits of all would fill the memory. */
  get isCut(): boolean {
    return this.#seen.references > LIMITS.linksPerPage;
  }

  withBase(href: string | undefined): Links {
    const base = href === undefined ? undefined : this.#resolver.resolve(href);
    return base === undefined ? this : new Links(this.#targets, this.#file, this.#queryCharset, base, this.#seen);
  }

  readonly relink: Relink = (href, fragment) => this.follow(href, fragment, false).text;

  /** `href` is without its fragment. Only in a hyperlink does a bare fragment go by the base. */
  follow(href: string, fragment: string, isHyperlink: boolean): Followed {
    this.#seen.references++;
    if (this.isCut) return UNTOUCHED;
    const isBare = href.trim() === "";
    const url = isBare && !isHyperlink ? undefined : this.#resolver.resolve(href);
    if (url === undefined) return UNTOUCHED;
    const from = this.#file.name;
    const route = isHashRoute(fragment) ? pageUrl(new URL(fragment, url)) : undefined;
    const target = (route && this.#targets.find(urlKey(route))) || this.#targets.find(urlKey(url));
    if (!target) return ABSOLUTE.test(href) ? UNTOUCHED : { text: url, isSaved: false };
    this.#seen.borrowsCharset ||= target.borrowsCharset;
    // A link's own fragment wins over a redirect's (RFC 9110, section 10.2.2).
    const added = fragment ? "" : target.fragment;
    const isRight = !added && (isBare ? from === target.name : leadsFromTo(href, from, target.name));
    return { text: isRight ? undefined : pathBetween(from, target.name) + added, isSaved: true };
  }
}
