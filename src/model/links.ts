/** How a URL was come upon. A link has one or more of these bits, and a URL gathers those of all links to it. */
export const LinkFlag = {
  /** Something a person can follow: an anchor, a frame, a refresh. */
  Link: 1,
  /** Something a page loads: an image, a style sheet, a script. */
  Embed: 2,
  Feed: 4,
  /** The URL is itself a sitemap. */
  Sitemap: 8,
  /** The URL is an entry of a sitemap or a feed. */
  Listed: 16,
  /** A seed, or a hop on the way from a seed to where it lands. */
  Seed: 32,
  /** Made up by the crawler, so a miss is nobody's broken link. */
  Guess: 64,
  Redirect: 128,
  /** `rel` is `nofollow`, `ugc` or `sponsored`. */
  Unendorsed: 256,
  Canonical: 512,
  /** The markup says that following the link changes something. */
  Action: 1024,
  /** The page that holds the link asks robots not to follow it. */
  Forbidden: 2048,
  /** A page of `--like`. */
  Example: 4096,
  /** The URL is a redirect that hands out a cookie. */
  CookieGate: 8192,
  /** A script that `--script-links` reads. */
  Script: 16384,
  /** With `Guess`: a string in a script, in JSON or in an event handler. */
  InCode: 32768,
  /** With `Guess`: a form's query, a further page of its results, or a point of an image map. No stored link has it. */
  Form: 65536,
  /** The page looks built by its scripts, and is stored as it was sent. No link has it. */
  Shell: 131072,
  /** Only imported archives, or pages at public addresses of other origins, have led here. The first other way clears it. No stored link has it. */
  Outside: 262144,
  /** A sitemap or feed that is a seed lists it, so it is wanted outside the scope too. No stored link has it. */
  Entry: 524288,
  /** It was a seed that the user has removed, or came in with the last seed of its site. No link has it. */
  Removed: 1048576,
  /** With `Shell`: the browser has had it, or it has been queued again for that. No link has it. */
  Tried: 2097152,
  /** The page is little more than a login form. No link has it. */
  Login: 4194304,
  /** The user has asked for this one page, or for a redirect to it, wherever it lies. No stored link has it. */
  Wanted: 8388608,
} as const;

/** Whether a URL was made up in this way, and nobody has named it. */
export function isOnly(flags: number, made: number): boolean {
  return (
    (flags & made) !== 0 &&
    !(flags & (LinkFlag.Link | LinkFlag.Embed | LinkFlag.Feed | LinkFlag.Listed | LinkFlag.Seed | LinkFlag.Example))
  );
}

export function isList({ flags }: { flags: number }): boolean {
  return (flags & (LinkFlag.Sitemap | LinkFlag.Feed)) !== 0;
}

/** Whether a URL is a feed or a sitemap, by the links to it or by what it holds. */
export function isFeed(url: { flags: number }, body: { type?: string; links: readonly { flags: number }[] }): boolean {
  return body.type !== "html" && (isList(url) || body.links.some(({ flags }) => flags & LinkFlag.Listed));
}

/** What a sitemap or a feed says about one of its entries. */
export interface Hints {
  lastModified?: number;
  /** Whether that date has moved on since the page was last fetched. Undefined until it has been given twice. */
  announced?: boolean;
  /** Its publisher has sent word of a change, and it has not had its turn since. */
  notified?: boolean;
  /** It was a copy when a recrawl chose it. Its original may change before its own turn comes. */
  wasCopy?: boolean;
  changeFrequency?: string;
  priority?: number;
  /** For a sitemap, how many sitemap indexes lie above it. */
  nesting?: number;
  /** For a seed, its weight against the mean. */
  share?: number;
  /** For a script, the base URL of the first page that loaded it. */
  base?: string;
}

/** How a link matches the crawl's topic, from 0 to 1: by its own words and by the text around it. */
export interface Cues {
  anchor: number;
  context: number;
  /** The match of the whole page that holds the link. It saturates more slowly than that page's relevance. */
  page: number;
  /** Hashes of the anchor's first words. */
  words: number[];
}

/** A resolved link. A page has at most one for each key. */
export interface Link {
  /** As it is sent: absolute, without a fragment. */
  url: string;
  /** Its name in the seen set. */
  key: string;
  flags: number;
  hints?: Hints;
  cues?: Cues;
}

/** A link as it is stored, with its target named by fingerprint. */
export interface StoredLink {
  fingerprint: number;
  flags: number;
}

const LINK_BYTES = 10;

/** A page's links as one blob: for each, the fingerprint as a double and the `LinkFlag` bits as 16 bits, little-endian. */
export function packLinks(links: readonly StoredLink[]): Buffer {
  const blob = Buffer.allocUnsafe(links.length * LINK_BYTES);
  const view = new DataView(blob.buffer, blob.byteOffset, blob.length);
  for (let index = 0; index < links.length; index++) {
    view.setFloat64(index * LINK_BYTES, links[index]!.fingerprint, true);
    view.setUint16(index * LINK_BYTES + 8, links[index]!.flags, true);
  }
  return blob;
}

export function unpackLinks(blob: Uint8Array): StoredLink[] {
  const view = new DataView(blob.buffer, blob.byteOffset, blob.length);
  const links: StoredLink[] = [];
  for (let at = 0; at < blob.length; at += LINK_BYTES) {
    links.push({ fingerprint: view.getFloat64(at, true), flags: view.getUint16(at + 8, true) });
  }
  return links;
}
