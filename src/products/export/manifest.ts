import { createReadStream, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { InputError } from "../../model/errors.js";
import { Scratch } from "../../store/sqlite/scratch.js";
import { foldedName } from "./file-names.js";

/** Whether a name that was read from a manifest stays inside its folder on every system. */
function staysInside(name: string): boolean {
  return name.split("/").every((part) => part !== "" && !part.startsWith(".") && !/[\\:\0]/.test(part));
}

export type ManifestEntry = [url: string, name: string];

const ENTRY_LINE = /^ {2}".*": ".*",?$/;

export function entryLine([url, name]: ManifestEntry): string {
  return `  ${JSON.stringify(url)}: ${JSON.stringify(name)}`;
}

function parseEntries(json: string, file: string): ManifestEntry[] {
  let entries: [string, unknown][] | undefined;
  try {
    entries = Object.entries(JSON.parse(json));
  } catch {
    entries = undefined;
  }
  const isEntry = (entry: [string, unknown]): entry is ManifestEntry =>
    /^https?:\/\//.test(entry[0]) && typeof entry[1] === "string" && staysInside(entry[1]);
  if (entries?.every(isEntry)) return entries;
  throw new InputError(
    `${file} is not a manifest that dragline wrote. Move it away, or name another folder with --out.`,
  );
}

/** Which URL has which file. It is kept in a temporary database, since a million entries would fill memory. */
export class Manifest {
  readonly #scratch = new Scratch(`
    CREATE TABLE files (folded TEXT PRIMARY KEY, url TEXT NOT NULL, name TEXT NOT NULL, wanted INTEGER NOT NULL);
    CREATE INDEX files_by_url ON files (url);
    CREATE TABLE aliases (url TEXT PRIMARY KEY, name TEXT NOT NULL)`);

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
    const isListed = this.#scratch.sql("SELECT 1 FROM files WHERE folded = ?").pluck();
    for (let end = folded.length; end > 0; end = folded.lastIndexOf("/", end - 1))
      if (isListed.get(folded.slice(0, end))) return true;
    return this.#fileInside(folded) !== undefined;
  }

  /** The name, with its folders spelled as those of listed files, which some disks would take for the same. */
  inKnownFolders(name: string): string {
    const parts = name.split("/");
    for (let depth = parts.length - 1; depth > 0; depth--) {
      const neighbour = this.#fileInside(foldedName(parts.slice(0, depth).join("/")));
      if (neighbour) return [...neighbour.split("/").slice(0, depth), ...parts.slice(depth)].join("/");
    }
    return name;
  }

  want(entry: ManifestEntry): void {
    this.#save(entry, true);
  }

  /** Takes back `want`. A file that has the name already is then a leftover. */
  withdraw(entry: ManifestEntry): void {
    this.#scratch.run("UPDATE files SET wanted = 0 WHERE folded = ?", foldedName(entry[1]));
  }

  /** Lists a URL under the file of another. */
  alias([url, name]: ManifestEntry): void {
    this.#scratch.run("REPLACE INTO aliases VALUES (?, ?)", url, name);
  }

  /** The entries of earlier exports that this one has not wanted. They may be wanted meanwhile. */
  *leftovers(): Iterable<ManifestEntry> {
    for (const { url, name } of this.#scratch.rows<{ url: string; name: string }>("files", "NOT wanted"))
      yield [url, name];
  }

  /** The wanted entries and then the aliases as JSON, one to a line. */
  *lines(): Iterable<string> {
    let separator = "";
    yield "{";
    for (const table of ["files WHERE wanted", "aliases"]) {
      for (const entry of this.#scratch.sql(`SELECT url, name FROM ${table} ORDER BY url`).raw().iterate()) {
        yield `${separator}\n${entryLine(entry as ManifestEntry)}`;
        separator = ",";
      }
    }
    yield "\n}\n";
  }

  close(): void {
    this.#scratch.close();
  }

  #fileInside(folded: string): string | undefined {
    return this.#scratch.value("SELECT name FROM files WHERE folded > ? AND folded < ?", `${folded}/`, `${folded}0`);
  }

  #save([url, name]: ManifestEntry, wanted: boolean): void {
    const query = `INSERT OR ${wanted ? "REPLACE" : "IGNORE"} INTO files VALUES (?, ?, ?, ?)`;
    this.#scratch.run(query, foldedName(name), url, name, Number(wanted));
  }
}
