import { createReadStream, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { InputError } from "../../model/errors.js";
import { fingerprintOf } from "../../model/hash.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { unescaped } from "../../url/escapes.js";
import { hostOf, originOf, pathOf, withoutRoute } from "../../url/key.js";

/** In bytes of UTF-8. File systems allow 255 for a name, and Windows 260 characters for a whole path. */
const LONGEST_NAME = 80;
const LONGEST_FOLDERS = 100;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?=\.|$)/i;
/** Endings that say only how a page was made. */
const PAGE_ENDING = /\.(x?html?|shtml|php|aspx?|jsp|md|markdown)$/i;

/** One part of a path, safe in a shell and a link as well as on every file system. It is never hidden or `..`. */
function safeName(text: string): string {
  const plain = unescaped(text)
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}\p{M}._+=@,-]+/gu, "-");
  const start = Buffer.from(plain).subarray(0, LONGEST_NAME).toString().replaceAll("\ufffd", "");
  return start.replace(/^[.-]+|[.-]+$/g, "").replace(WINDOWS_DEVICE, "$1_") || "_";
}

/**
 * Relative paths for a URL's file, without end, the most readable first: `example.com/docs/intro.md`.
 * `extension` includes its dot.
 */
export function* fileNamesFor(url: string, extension: string): Iterable<string> {
  const host = safeName(hostOf(originOf(url)).replace(/:(\d+)$/, "_$1"));
  const path = pathOf(withoutRoute(url));
  const segments = path.split("/");
  const last = segments.pop()!;
  const stem = last.toLowerCase().endsWith(extension)
    ? last.slice(0, -extension.length)
    : last.replace(PAGE_ENDING, "");
  const queryAndRoute = url.slice(originOf(url).length + path.length).replace(/^\?|#[!/]*/g, "-");
  const name = safeName((stem || "index") + queryAndRoute);
  let folder = host;
  for (const segment of segments.filter(Boolean).map(safeName)) {
    if (Buffer.byteLength(folder + segment) >= LONGEST_FOLDERS) break;
    folder += `/${segment}`;
  }
  const mark = fingerprintOf(url).toString(36).slice(-6);
  yield `${folder}/${name}${extension}`;
  yield `${folder}/${name}-${mark}${extension}`;
  // Something else has the name of one of the folders.
  yield `${host}/${name}-${mark}${extension}`;
  for (let attempt = 1; ; attempt++) yield `${host}-${mark}-${attempt}${extension}`;
}

/** Equal for names that macOS or Windows would take for the same file. */
export function foldedName(name: string): string {
  return name.normalize("NFKD").toLowerCase().toUpperCase();
}

/** Whether a name that was read from a manifest stays inside its folder on every system. */
function staysInside(name: string): boolean {
  return name.split("/").every((part) => part !== "" && !part.startsWith(".") && !/[\\:\0]/.test(part));
}

export type Entry = [url: string, name: string];

const ENTRY_LINE = /^ {2}".*": ".*",?$/;

export function entryLine([url, name]: Entry): string {
  return `  ${JSON.stringify(url)}: ${JSON.stringify(name)}`;
}

function parseEntries(json: string, file: string): Entry[] {
  let entries: [string, unknown][] | undefined;
  try {
    entries = Object.entries(JSON.parse(json));
  } catch {
    entries = undefined;
  }
  const isEntry = (entry: [string, unknown]): entry is Entry =>
    /^https?:\/\//.test(entry[0]) && typeof entry[1] === "string" && staysInside(entry[1]);
  if (entries?.every(isEntry)) return entries;
  throw new InputError(
    `${file} is not a manifest that dragline wrote. Move it away, or name another folder with --out.`,
  );
}

/** Which URL has which file. It is kept in a temporary database, since a million entries would fill memory. */
export class Manifest {
  readonly #scratch = new Scratch();

  constructor() {
    this.#scratch.exec(`
      CREATE TABLE files (folded TEXT PRIMARY KEY, url TEXT NOT NULL, name TEXT NOT NULL, wanted INTEGER NOT NULL);
      CREATE INDEX files_by_url ON files (url);
      CREATE TABLE aliases (url TEXT PRIMARY KEY, name TEXT NOT NULL)`);
  }

  /**
   * Adds the entries of a manifest.json, or of a journal, whose last line may be cut off. None is wanted yet. A file
   * belongs to the first URL that names it.
   */
  async load(file: string, kind: "manifest" | "journal"): Promise<void> {
    if (!existsSync(file)) return;
    const add = (json: string): void => {
      for (const entry of parseEntries(json, file)) this.#save(entry, false);
    };
    const input = createReadStream(file);
    try {
      for await (const line of createInterface({ input })) {
        if (ENTRY_LINE.test(line)) add(`{${line.replace(/,$/, "")}}`);
        // Another program has laid it out anew.
        else if (kind === "manifest" && !/^[{}]?$/.test(line)) return add(readFileSync(file, "utf8"));
      }
    } finally {
      input.destroy();
    }
  }

  namesOf(url: string): string[] {
    return this.#scratch.sql("SELECT name FROM files WHERE url = ?").pluck().all(url) as string[];
  }

  /** Whether a listed file has this name, is inside it, or has the name of one of its folders. */
  clashes(name: string): boolean {
    const folded = foldedName(name);
    const paths = folded.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"));
    const query = "SELECT 1 FROM files WHERE folded IN (SELECT value FROM json_each(?)) OR (folded > ? AND folded < ?)";
    return this.#scratch.sql(query).get(JSON.stringify(paths), `${folded}/`, `${folded}0`) !== undefined;
  }

  /** The name, with its folders spelled as those of listed files, which some disks would take for the same. */
  inKnownFolders(name: string): string {
    const parts = name.split("/");
    for (let depth = parts.length - 1; depth > 0; depth--) {
      const folder = foldedName(parts.slice(0, depth).join("/"));
      const query = this.#scratch.sql("SELECT name FROM files WHERE folded > ? AND folded < ?").pluck();
      const neighbour = query.get(`${folder}/`, `${folder}0`) as string | undefined;
      if (neighbour) return [...neighbour.split("/").slice(0, depth), ...parts.slice(depth)].join("/");
    }
    return name;
  }

  want(entry: Entry): void {
    this.#save(entry, true);
  }

  /** Takes back `want`. */
  withdraw(entry: Entry): void {
    this.#scratch.sql("UPDATE files SET wanted = 0 WHERE folded = ?").run(foldedName(entry[1]));
  }

  alias([url, name]: Entry): void {
    this.#scratch.sql("REPLACE INTO aliases VALUES (?, ?)").run(url, name);
  }

  /** Entries may be wanted meanwhile. */
  *unwanted(): Iterable<Entry> {
    for (const rows of this.#scratch.batches<{ url: string; name: string; wanted: number }>("files")) {
      for (const { url, name, wanted } of rows) if (!wanted) yield [url, name];
    }
  }

  /** The wanted entries and then the aliases as JSON, one to a line. */
  *lines(): Iterable<string> {
    let separator = "";
    yield "{";
    for (const entry of this.#listed()) {
      yield `${separator}\n${entryLine(entry)}`;
      separator = ",";
    }
    yield "\n}\n";
  }

  close(): void {
    this.#scratch.close();
  }

  *#listed(): Iterable<Entry> {
    yield* this.#scratch
      .sql("SELECT url, name FROM files WHERE wanted ORDER BY url")
      .raw()
      .iterate() as Iterable<Entry>;
    yield* this.#scratch.sql("SELECT url, name FROM aliases ORDER BY url").raw().iterate() as Iterable<Entry>;
  }

  #save([url, name]: Entry, wanted: boolean): void {
    const query = `INSERT OR ${wanted ? "REPLACE" : "IGNORE"} INTO files VALUES (?, ?, ?, ?)`;
    this.#scratch.sql(query).run(foldedName(name), url, name, Number(wanted));
  }
}
