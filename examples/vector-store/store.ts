// Keeps a sqlite-vec database in step with a crawl. It needs `npm install better-sqlite3 sqlite-vec`.

import { existsSync, rmSync } from "node:fs";
import Database from "better-sqlite3";
import type { Site } from "dragline";
import * as sqliteVec from "sqlite-vec";

/** Your model. It must give vectors of one length. */
export type Embed = (text: string) => Promise<Float32Array>;

export class VectorStore {
  readonly #database: Database.Database;
  readonly #embed: Embed;

  constructor(file: string, dimensions: number, embed: Embed) {
    // A new store has been given nothing, whatever an earlier one in its place was.
    if (!existsSync(file)) rmSync(`${file}.sync`, { force: true });
    this.#database = new Database(file);
    this.#embed = embed;
    sqliteVec.load(this.#database);
    this.#database.exec(`CREATE VIRTUAL TABLE IF NOT EXISTS chunks USING vec0 (
      id TEXT PRIMARY KEY, embedding float[${dimensions}] distance_metric=cosine, +url TEXT, +markdown TEXT)`);
  }

  /** If this throws, or the program dies, the next call is given the same steps again. */
  async follow(site: Site): Promise<{ upsert: number; delete: number }> {
    const remove = this.#database.prepare("DELETE FROM chunks WHERE id = ?");
    const add = this.#database.prepare("INSERT INTO chunks VALUES (?, ?, ?, ?)");
    const counts = { upsert: 0, delete: 0 };
    for await (const step of site.sync(`${this.#database.name}.sync`, { chunk: 1500, purpose: "ai-input" })) {
      const row = step.op === "upsert" && [await this.#embed(`${step.title}\n${step.text}`), step.url, step.markdown];
      this.#database.transaction(() => {
        remove.run(step.id);
        if (row) add.run(step.id, ...row);
      })();
      counts[step.op]++;
    }
    return counts;
  }

  async nearest(question: string, count: number): Promise<{ url: string; markdown: string }[]> {
    const query = "SELECT url, markdown FROM chunks WHERE embedding MATCH ? AND k = ? ORDER BY distance";
    const select = this.#database.prepare<unknown[], { url: string; markdown: string }>(query);
    return select.all(await this.#embed(question), count);
  }

  close(): void {
    this.#database.close();
  }
}
