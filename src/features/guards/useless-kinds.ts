import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Fetched } from "../../core/outcome.js";
import { readingOf } from "../../core/parse/page-reader.js";
import { isList } from "../../model/links.js";
import { Lru } from "../../model/lru.js";
import { pathOf, targetOf } from "../../url/key.js";
import { shapeOf } from "../../url/patterns.js";
import { isLoginUrl } from "../../url/shapes.js";
import type { Examined } from "./examine.js";
import type { KindEvidence, Lessons } from "./lessons.js";
import { reader } from "./reader.js";

/** So many pages of a kind must have been of no use. */
const PROOFS = 5;
/** One that has something of its own, as an old version of an article has, outweighs so many. */
const WORTH_OF_WORDS = 2;
const KEPT = -1e9;
/** The 16th URL that would be skipped is fetched to test the verdict, and so are the 64th, the 256th and so on. */
const FIRST_TEST = 16;
const MAX_KINDS = 512;
const FOLDERS_KEPT = 3;
const PARENTS_KEPT = 5000;
const MAX_STEPS = 3;

/** By convention these parameters say what a script is to do, and these ends of a path do. */
const COMMAND = /^(?:a|act|action|cmd|do|format|func|mode|op|operation|p|page|route|tab|task|type|view)$/i;
const VIEW = /^(?:edit|history|revisions|diff|blame|print|reply|share|login|feed|rss)$/i;

/** What the URLs of one kind of page share, as a glob: their folders, their script, and the names of their parameters. */
function pageKindOf(url: string): string {
  const path = pathOf(url).replace(/\/$/, "");
  const slash = path.lastIndexOf("/");
  const name = path.slice(slash + 1);
  const query = url.includes("?") ? queryKindOf(url) : "";
  // What stands before a view is the page that it is a view of.
  if (VIEW.test(name)) return `${folderKindOf(path.slice(0, slash).replace(/[^/]+$/, "*"))}/${name}${query}`;
  return `${folderKindOf(path.slice(0, Math.max(0, slash)))}/${query && name.includes(".") ? shapeOf(name) : "*"}${query}`;
}

const folderKinds = new Lru<string, string>(1000);

function folderKindOf(folder: string): string {
  let kind = folderKinds.get(folder);
  if (kind === undefined) {
    const segments = folder.split("/", FOLDERS_KEPT + 2);
    kind = segments.map((segment, at) => (at > FOLDERS_KEPT ? "*" : shapeOf(segment))).join("/");
    folderKinds.set(folder, kind);
  }
  return kind;
}

function queryKindOf(url: string): string {
  const pairs = [...new URLSearchParams(targetOf(url).split("?")[1])].map(([key, value]) =>
    COMMAND.test(key) && /^[a-z_/-]{1,30}$/i.test(value) ? `${key}=${value}` : `${shapeOf(key)}=*`,
  );
  return pairs.length > 0 ? `?${[...new Set(pairs)].sort().slice(0, 8).join("&")}` : "";
}

/** Why no export may hold a page or miss it, in words that follow "pages". */
export function causeAgainst(
  { entry, parsed }: Fetched,
  page: Examined | undefined,
  obeysRobots: boolean,
): string | undefined {
  if (parsed.location) return isLoginUrl(parsed.location) ? "redirect to a login form" : undefined;
  if (page && parsed.type === undefined && isList(entry)) return "are feeds";
  if (!page?.news) return undefined;
  if (!page.isIndexable && obeysRobots) return "are marked noindex";
  if (readingOf(parsed, reader)?.isLogin) return "are a login form";
  return page.sketch?.canonical === undefined ? undefined : "name another page as canonical";
}

/** Learns which kinds of a host's pages are only edit forms, histories and the like, and lead to nothing else. */
export class UselessKinds {
  readonly #kinds: Lessons["kinds"];
  /** By fingerprint, the latest pages of no use, which may yet turn out to have led somewhere. */
  readonly #parents = new Lru<number, Pick<CrawlUrl, "url" | "via">>(PARENTS_KEPT);
  /** The kinds of the URLs in flight. They count against those until they are known not to. */
  readonly #pending = new Map<CrawlUrl, string>();
  #size: number;
  #knowsAny: boolean;

  constructor(kinds: Lessons["kinds"]) {
    this.#kinds = kinds;
    this.#size = Object.keys(kinds).length;
    this.#knowsAny = Object.values(kinds).some(Boolean);
  }

  /**
   * The kind and the evidence against a URL. Ever more rarely there is none, to put the kind to the test.
   * A URL that passes must be `release`d.
   */
  admit(entry: CrawlUrl): { kind: string; evidence: string } | undefined {
    if (!this.#knowsAny) return undefined;
    const kind = pageKindOf(entry.url);
    const known = this.#kinds[kind];
    if (!known) return undefined;
    if (this.#isProven(kind, known) && !(++known.spared >= FIRST_TEST && Number.isInteger(Math.log2(known.spared) / 2)))
      return { kind, evidence: `pages like ${kind} ${known.cause}, and have led to nothing new` };
    this.#pending.set(entry, kind);
    return undefined;
  }

  release(entry: CrawlUrl): void {
    this.#pending.delete(entry);
  }

  /** Whether a kind that has URLs set aside is in doubt again. They must then go back to the queue. */
  takeRevival(): boolean {
    const revived = Object.entries(this.#kinds).filter(
      ([kind, known]) => known?.spared && !this.#isProven(kind, known),
    );
    for (const [kind, known] of revived)
      this.#kinds[kind] = known!.against < KEPT / 2 ? null : { ...known!, spared: 0 };
    return revived.length > 0;
  }

  /** Takes a page of a kind that may be of no use. */
  onDoubtful({ url, via, fingerprint }: CrawlUrl, cause: string, isUseless: boolean): void {
    const kind = pageKindOf(url);
    this.#knowsAny = true;
    if (isUseless) this.#parents.set(fingerprint, { url, via });
    // The first of a kind always has words of its own: those of its template.
    if (this.#kinds[kind] !== undefined) this.#weigh(kind, isUseless ? 1 : -WORTH_OF_WORDS);
    else if (this.#size++ < MAX_KINDS) this.#kinds[kind] = { against: Number(isUseless), cause, spared: 0 };
  }

  onKept({ url }: CrawlUrl): void {
    const kind = pageKindOf(url);
    const known = this.#kinds[kind];
    if (known?.spared) known.against = KEPT;
    else if (known !== undefined || this.#size++ < MAX_KINDS) this.#kinds[kind] = null;
  }

  /** The pages of no use on the way to a new page have served a purpose. */
  creditWayTo({ via }: CrawlUrl): void {
    for (let [at, steps] = [via, 0]; at !== undefined && steps < MAX_STEPS; steps++) {
      const parent = this.#parents.get(at);
      if (parent) this.#weigh(pageKindOf(parent.url), -PROOFS);
      at = parent?.via;
    }
  }

  /** Evidence against a kind does not pile up, so that one sign for it is enough to look again. */
  #weigh(kind: string, against: number): void {
    const known = this.#kinds[kind];
    if (!known) return;
    known.against = Math.min(known.against + against, PROOFS);
  }

  #isProven(kind: string, { against }: KindEvidence): boolean {
    return against + [...this.#pending.values()].filter((each) => each === kind).length >= PROOFS;
  }
}
