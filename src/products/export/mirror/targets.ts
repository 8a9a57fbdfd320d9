import { fingerprintOf } from "../../../model/hash.js";
import { Lru } from "../../../model/lru.js";
import type { WarcPosition } from "../../../model/records.js";
import type { Scratch } from "../../../store/sqlite/scratch.js";
import { rowChain } from "../../../url/redirects.js";

/** What a URL's file is made from. */
export interface Content {
  mediaType: string;
  record: WarcPosition;
  /** Of the file, with its dot. */
  extension: string;
  /** The record holds what a browser made of the page. */
  isRendered?: boolean;
}

export interface Target {
  key: string;
  url: string;
  content?: Content;
  /** The fingerprint of the URL that stands for this one: where it redirects to, or what it is a copy of. */
  next?: number;
  /** What a redirect adds, with its `#`. */
  fragment?: string;
}

export interface SavedFile extends Content {
  key: string;
  url: string;
  name: string;
}

/** The URL with a file of its own at which another ends up. */
interface Landing {
  fingerprint: number;
  name: string;
  fragment: string;
  /** It is a script or a style sheet with more than ASCII in it. */
  borrowsCharset: boolean;
}

interface Row {
  id: number;
  fingerprint: number;
  key: string;
  url: string;
  content: string | null;
  next: number | null;
  fragment: string;
  name: string;
  borrows_charset: number;
}

const GROUPS = {
  files: "next IS NULL AND content IS NOT NULL AND id > ? ORDER BY id",
  aliases: "next IS NOT NULL AND id > ? ORDER BY id",
  /** Last first, so that a page mostly comes after those that it links to. */
  copies: "next IS NOT NULL AND content IS NOT NULL AND id < ? ORDER BY id DESC",
};
const ROWS_PER_READ = 1000;
const REMEMBERED = 20_000;

/** Which URL leads to which file. It is a temporary database, and so a snapshot of a crawl that may be running. */
export class Targets {
  readonly #scratch: Scratch;
  #found = new Lru<string, Landing | null>(REMEMBERED);
  readonly #folders = new Lru<string, string>(REMEMBERED);

  constructor(scratch: Scratch) {
    this.#scratch = scratch;
    scratch.exec(`
      CREATE TABLE targets (
        id INTEGER PRIMARY KEY, fingerprint INTEGER NOT NULL, key TEXT NOT NULL, url TEXT NOT NULL, content TEXT,
        next INTEGER, fragment TEXT NOT NULL, name TEXT NOT NULL DEFAULT '', borrows_charset INTEGER NOT NULL DEFAULT 0
      );
      CREATE INDEX targets_by_fingerprint ON targets (fingerprint)`);
  }

  add({ key, url, content, next, fragment = "" }: Target): void {
    const query = "INSERT INTO targets (fingerprint, key, url, content, next, fragment) VALUES (?, ?, ?, ?, ?, ?)";
    this.#scratch.run(query, fingerprintOf(key), key, url, content && JSON.stringify(content), next, fragment);
  }

  remove(key: string): void {
    this.#scratch.run("DELETE FROM targets WHERE fingerprint = ? AND key = ?", fingerprintOf(key), key);
    this.#found = new Lru(REMEMBERED);
  }

  /** Leads a URL to a file that is not written this time. */
  keep(key: string, url: string, name: string): void {
    this.remove(key);
    this.add({ key, url });
    this.name(key, name);
  }

  /** Gives a copy a file of its own. */
  separate(key: string): void {
    this.#set(key, "next", null);
  }

  name(key: string, name: string): void {
    this.#set(key, "name", name);
  }

  noteBorrowsCharset(key: string): void {
    this.#set(key, "borrows_charset", 1);
  }

  /** The targets may be changed meanwhile. An alias has no content, and no target has a name until it is given one. */
  *list(group: keyof typeof GROUPS): Iterable<SavedFile> {
    const query = this.#scratch.sql(`SELECT * FROM targets WHERE ${GROUPS[group]} LIMIT ${ROWS_PER_READ}`);
    let rows = query.all(group === "copies" ? Number.MAX_SAFE_INTEGER : 0) as Row[];
    for (; rows.length > 0; rows = query.all(rows.at(-1)!.id) as Row[]) {
      for (const { key, url, name, content } of rows) yield { key, url, name, ...JSON.parse(content ?? "{}") };
    }
  }

  find(key: string): Landing | undefined {
    let landing = this.#found.get(key);
    if (landing === undefined) {
      landing = this.landingOf(fingerprintOf(key)) ?? null;
      this.#found.set(key, landing);
    }
    return landing ?? undefined;
  }

  /** Where the files below a URL that ends in a slash are saved, with a slash at its end. */
  folderOf(url: string): string | undefined {
    let folder = this.#folders.get(url);
    if (folder === undefined) {
      const query = this.#scratch.sql(
        "SELECT url, name FROM targets WHERE name <> '' AND substr(url, 1, ?) = ? LIMIT 1",
      );
      const file = query.get(url.length, url) as Row | undefined;
      const depth = file?.url.slice(url.length).replace(/\?.*/, "").split("/").length;
      folder = depth ? `${file!.name.split("/").slice(0, -depth).join("/")}/` : "";
      this.#folders.set(url, folder);
    }
    return folder || undefined;
  }

  landingOf(start: number): Landing | undefined {
    const query = this.#scratch.sql("SELECT * FROM targets WHERE fingerprint = ?");
    const chain = rowChain(start, (fingerprint) => query.get(fingerprint) as Row | undefined);
    const end = chain.at(-1);
    if (end?.next !== null) return undefined;
    const fragment = chain.findLast((row) => row.fragment)?.fragment ?? "";
    return { fingerprint: end.fingerprint, name: end.name, fragment, borrowsCharset: !!end.borrows_charset };
  }

  #set(key: string, column: keyof Row, value: string | number | null): void {
    const query = `UPDATE targets SET ${column} = ? WHERE fingerprint = ? AND key = ?`;
    this.#scratch.run(query, value, fingerprintOf(key), key);
    this.#found = new Lru(REMEMBERED);
  }
}
