import { createReadStream, lstatSync } from "node:fs";
import { createInterface } from "node:readline";
import { Scratch } from "../../store/sqlite/scratch.js";

const LINE = /^([\da-f]{64}) {2}(.+)$/;

/** The SHA-256 of each file as it was exported, by which an edit is told from an older version. */
export class Checksums {
  readonly #scratch = new Scratch("CREATE TABLE sums (name TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID");

  async load(file: string): Promise<void> {
    if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return;
    for await (const line of createInterface({ input: createReadStream(file) })) {
      const [, digest, name] = LINE.exec(line) ?? [];
      if (name) this.set(name, digest!);
    }
  }

  get(name: string): string | undefined {
    return this.#scratch.value("SELECT digest FROM sums WHERE name = ?", name);
  }

  set(name: string, digest: string): void {
    this.#scratch.run("REPLACE INTO sums VALUES (?, ?)", name, digest);
  }

  delete(name: string): void {
    this.#scratch.run("DELETE FROM sums WHERE name = ?", name);
  }

  /** As `sha256sum` writes them. */
  *lines(): Iterable<string> {
    const query = "SELECT digest || '  ' || name || char(10) FROM sums ORDER BY name";
    yield* this.#scratch.sql(query).pluck().iterate() as Iterable<string>;
  }

  close(): void {
    this.#scratch.close();
  }
}
