import { createReadStream, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { extname, join, sep } from "node:path";
import { Readable } from "node:stream";
import { errorCode } from "../model/errors.js";
import { Lru } from "../model/lru.js";
import { originOf, pathOf, unescaped } from "../url/key.js";

type Found =
  | { kind: "file"; names: string[]; size: number }
  | { kind: "folder"; names: string[] }
  | { kind: "nothing"; hint?: string };

const NOTHING: Found = { kind: "nothing" };
const INDEXES = ["index.html", "index.htm"];
const LISTINGS_KEPT = 256;
const READ_AT_ONCE = 1 << 20;

/** Only these can hold links. Of any other file it is enough that it is there. */
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".htm": "text/html",
  ".xhtml": "application/xhtml+xml",
  ".css": "text/css",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".json": "application/json",
  ".xml": "application/xml",
  ".rss": "application/rss+xml",
  ".atom": "application/atom+xml",
  ".txt": "text/plain",
};

const typeOf = (name: string): string | undefined => TYPES[extname(name).toLowerCase()];

/**
 * Answers requests from a folder, as static hosts do. A path is looked up name by name in listings, so case
 * counts on every system and no spelling of `..` leads anywhere.
 */
export class FolderSite {
  /** The URL of the folder itself, with a final slash. */
  readonly base: string;
  /** As the user gave it. */
  readonly path: string;
  readonly #root: string;
  readonly #listings = new Lru<string, Set<string>>(LISTINGS_KEPT);

  constructor(folder: string, base: string) {
    this.base = base;
    this.path = folder;
    this.#root = realpathSync(folder);
  }

  /** The URL of every HTML file, the home page first. Hidden folders and links to folders are not entered. */
  *pages(names: string[] = []): Iterable<string> {
    const entries = readdirSync(join(this.#root, ...names), { withFileTypes: true })
      .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
      .sort((a, b) => Number(b.name === INDEXES[0]) - Number(a.name === INDEXES[0]) || (a.name < b.name ? -1 : 1));
    for (const { name } of entries) {
      if (!typeOf(name)?.includes("html") || this.#walk([...names, name]).kind !== "file") continue;
      const path = [...names, name === INDEXES[0] ? "" : name].map((each) =>
        each.replace(/[%?#\\\s]/g, encodeURIComponent),
      );
      yield new URL(`./${path.join("/")}`, this.base).href;
    }
    for (const entry of entries) if (entry.isDirectory()) yield* this.pages([...names, entry.name]);
  }

  respond(url: string): Response {
    const found = this.#find(url);
    if (found.kind === "nothing") return new Response(null, { status: 404 });
    if (found.kind === "folder")
      return new Response(null, { status: 301, headers: { location: url.replace(/\?|$/, "/$&") } });
    const path = join(this.#root, ...found.names);
    const type = typeOf(path);
    const read = (): Buffer | ReadableStream =>
      found.size <= READ_AT_ONCE ? readFileSync(path) : (Readable.toWeb(createReadStream(path)) as ReadableStream);
    return new Response(type ? read() : null, { headers: { "content-type": type ?? "application/octet-stream" } });
  }

  /** The file that a URL stands for, or would have to, as a path that begins as the user's did. Others stay URLs. */
  nameOf(url: string): string {
    const [, address = "", fragment = ""] = /^([^#]*)(.*)$/s.exec(url)!;
    const wanted = this.#namesOf(address);
    if (!wanted) return url;
    const found = this.#find(address);
    return (
      join(
        this.path,
        ...(found.kind === "nothing" ? wanted : found.names).map((name) => name.replaceAll("/", "%2F") || sep),
      ) + fragment
    );
  }

  /** Undefined for a URL that is not missing from the folder. */
  explainMissing(url: string): string | undefined {
    const found = this.#find(url);
    return found.kind === "nothing" && this.#namesOf(url) ? (found.hint ?? "no such file") : undefined;
  }

  #namesOf(url: string): string[] | undefined {
    if (!URL.canParse(url) || originOf(url) !== originOf(this.base)) return undefined;
    const [path, folder] = [pathOf(url), pathOf(this.base)];
    return `${path}/`.startsWith(folder) ? path.slice(folder.length).split("/").map(unescaped) : undefined;
  }

  /** A `folder` is one with an index, asked for without its final slash. */
  #find(url: string): Found {
    const wanted = this.#namesOf(url);
    if (!wanted) return NOTHING;
    const names = wanted.filter(Boolean);
    const exact = this.#walk(names);
    const asFolder = pathOf(url).endsWith("/");
    if (exact.kind === "file") return asFolder ? NOTHING : exact;
    const page = asFolder || names.length === 0 ? NOTHING : this.#walk(names.with(-1, `${names.at(-1)}.html`));
    if (page.kind === "file") return page;
    if (exact.kind === "nothing") return exact.hint || page.kind === "folder" ? exact : page;
    const index = INDEXES.map((name) => this.#walk([...names, name])).find(({ kind }) => kind === "file");
    if (index?.kind !== "file") return { kind: "nothing", hint: "the folder has no index.html" };
    return asFolder ? index : { kind: "folder", names: index.names };
  }

  #walk(names: string[]): Found {
    let path = this.#root;
    let stats: Stats;
    try {
      for (const name of names) {
        const listing = this.#listings.get(path) ?? new Set(readdirSync(path));
        this.#listings.set(path, listing);
        if (!listing.has(name)) {
          const other = [...listing].find((each) => each.toLowerCase() === name.toLowerCase());
          return { kind: "nothing", hint: other && `no such file, though there is ${other}` };
        }
        path = join(path, name);
      }
      if (!join(realpathSync.native(path), sep).startsWith(join(this.#root, sep)))
        return { kind: "nothing", hint: "a symbolic link leads out of the folder" };
      stats = statSync(path);
    } catch (error) {
      const code = errorCode(error);
      return code === "ENOTDIR" ? NOTHING : { kind: "nothing", hint: `it cannot be read (${code})` };
    }
    if (stats.isDirectory()) return { kind: "folder", names };
    return stats.isFile() ? { kind: "file", names, size: stats.size } : NOTHING;
  }
}
