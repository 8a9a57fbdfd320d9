import { type Rewrite, saySame } from "../../../content/diff/rewrite.js";
import type { Fetched } from "../../../core/outcome.js";
import { readingOf } from "../../../core/parse/page-reader.js";
import { isList } from "../../../model/links.js";
import { Lru } from "../../../model/lru.js";
import type { VisitRecord } from "../../../model/records.js";
import { originOf, parentsOf, pathOf, unescaped } from "../../../url/key.js";
import { isTemporaryRedirect } from "../../../url/redirects.js";
import { reader } from "../reader.js";

/** A response that would cost a page its good version: an error, a redirect or another text altogether. */
export interface BadNews {
  /** In words that follow "pages". */
  cause: string;
  /** Equal for one response, whichever page gave it. */
  signature: string;
  rewrite?: Rewrite;
}

/** Of a response to a page that was good until now. */
export function badNewsOf({ entry, response: { status }, parsed, rendition }: Fetched): BadNews | undefined {
  const { location, type, links, title } = parsed;
  // A page that is rendered for the first time has been compared as the shell that it was sent as.
  const rewrite = rendition && !entry.previous?.rendered ? undefined : readingOf(parsed, reader)?.rewrite;
  if (status >= 400) return { cause: `answer ${status}`, signature: `${status}` };
  if (location) {
    const signature = destinationOf(entry.url, location, isTemporaryRedirect(status));
    return { cause: `redirect to ${signature}`, signature };
  }
  // A feed's entries are meant to turn over.
  if (!rewrite || (isList(entry) && type === undefined && links.length > 0)) return undefined;
  const name = title || rewrite.words.slice(0, 8).join(" ");
  return { cause: name ? `show one page ("${name.slice(0, 80)}")` : "are empty", signature: "", rewrite };
}

export function isSameNews(a: BadNews, b: BadNews): boolean {
  return a.signature === b.signature && (!a.rewrite || saySame(a.rewrite, b.rewrite!));
}

/** A redirect's target without its way back, and without the state that a login page adds to each visit. */
function destinationOf(from: string, to: string, isTemporary: boolean): string {
  const [own, target] = [new URL(from), new URL(to)];
  const [path, ownValues] = [unescaped(own.pathname), new Set(own.searchParams.values())];
  const query = [...target.searchParams].filter(
    ([, value]) => ownValues.has(value) || (!isTemporary && !value.includes(path)),
  );
  target.search = new URLSearchParams(query).toString();
  return target.href;
}

/** A page that gave bad news. */
export interface Casualty {
  url: string;
  previous: VisitRecord;
  /** When the response came. */
  at: number;
  /** A copy or a soft 404 did not differ from other pages to begin with. */
  wasOriginal: boolean;
}

interface Life {
  answers: number;
  /** When the latest of them was asked for, and the last two pages. */
  askedAt: number;
  keys: string[];
}

const FOLDERS_KEPT = 50_000;
/** A section is down if it has this many bad responses for each good one. A cache in front of it may still serve a few. */
const DOWN_RATIO = 4;

/** The folders that hold a URL, the nearest first. A folder's own page belongs to the one above. */
export function foldersOf(url: string): string[] {
  const page = originOf(url) + pathOf(url);
  return pathOf(url) === "/" ? [page] : parentsOf(page);
}

/** Styles and documents are often served by another program than pages are, and so say nothing of those. */
function sectionOf(folder: string, { type }: Pick<VisitRecord, "type">): string {
  return `${type === "html" ? "+" : "-"}${folder}`;
}

/** The good responses that each folder has given in this run, which tell a section that is down from pages that have gone. */
export class Health {
  readonly #sections = new Lru<string, Life>(FOLDERS_KEPT);

  note(url: string, key: string, visit: Pick<VisitRecord, "type">, askedAt: number): void {
    for (const section of foldersOf(url).map((folder) => sectionOf(folder, visit))) {
      const life = this.#sections.get(section) ?? { answers: 0, askedAt, keys: [] };
      life.answers++;
      life.askedAt = Math.max(life.askedAt, askedAt);
      life.keys = [key, ...life.keys.slice(0, 1)];
      this.#sections.set(section, life);
    }
  }

  takeBack(url: string, visit: Pick<VisitRecord, "type">): void {
    for (const life of foldersOf(url).map((folder) => this.#sections.get(sectionOf(folder, visit)))) {
      if (life) life.answers--;
    }
  }

  hasAnswered(folder: string): boolean {
    return this.goodAnswers(folder, { type: "html" }) + this.goodAnswers(folder, {}) > 0;
  }

  /** Good answers count only if one was asked for after `time`, since a site may go down in the middle of a run. */
  goodAnswers(folder: string, visit: Pick<VisitRecord, "type">, time = 0): number {
    const life = this.#sections.get(sectionOf(folder, visit));
    return life && life.askedAt > time ? life.answers : 0;
  }

  /** Of the last two, since one of them may have been taken back. */
  lastGoodKeys(folder: string, visit: Pick<VisitRecord, "type">): readonly string[] {
    return this.#sections.get(sectionOf(folder, visit))?.keys ?? [];
  }

  /** The folders in which at least `least` pages that differed gave one response, and hardly any a good one. */
  downFolders(casualties: readonly Casualty[], least: number): string[] {
    const sections = new Map<string, Casualty[]>();
    for (const casualty of casualties.filter(({ wasOriginal }) => wasOriginal)) {
      for (const section of foldersOf(casualty.url).map((folder) => sectionOf(folder, casualty.previous)))
        if (sections.get(section)?.push(casualty) === undefined) sections.set(section, [casualty]);
    }
    const down = new Set<string>();
    for (const [section, members] of sections) {
      const pages = new Set(members.map(({ previous }) => previous.rendered?.digest ?? previous.digest)).size;
      const { previous, at } = members[members.length >> 1]!;
      if (pages >= least && pages >= DOWN_RATIO * this.goodAnswers(section.slice(1), previous, at))
        down.add(commonFolder(members.map(({ url }) => url)));
    }
    return [...down].filter((folder) => ![...down].some((other) => other !== folder && folder.startsWith(other)));
  }
}

/** The deepest folder that holds all these URLs of one origin. */
export function commonFolder(urls: readonly string[]): string {
  const [first = ""] = urls;
  const folders = pathOf(first).endsWith("/")
    ? [originOf(first) + pathOf(first), ...foldersOf(first)]
    : foldersOf(first);
  return folders.find((folder) => urls.every((url) => url.startsWith(folder)))!;
}
