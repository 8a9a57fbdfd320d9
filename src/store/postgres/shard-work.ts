// What passes from a cluster's opener to the owners of the shards, and from one owner to the next.

import { batchesOf } from "../../model/batches.js";
import { fingerprintOf } from "../../model/hash.js";
import type { Offer } from "../../model/peers.js";
import type { PageRecord } from "../../model/store.js";
import { originOf } from "../../url/key.js";
import { SHARDS, shardOf } from "../../url/shard.js";
import { toPageRecord, VISIT_SUMMARY_COLUMNS } from "../rows.js";
import type { Database } from "./database.js";
import { arrayOf } from "./reader.js";

/** A part of a commit. */
export interface ShardNews {
  /** The passes that all shards owe from now on, and those that some have made. */
  assigned: string[];
  made: { name: string; shard: number }[];
  /** By the fingerprint of the domain. */
  jars: Record<number, string>;
}

export const SHARD_WORK = `
  CREATE TABLE passes (shard smallint, name text, PRIMARY KEY (shard, name));
  CREATE TABLE offers (
    run integer,
    fingerprint bigint,
    worth float8 NOT NULL,
    neglect float8 NOT NULL,
    shard smallint NOT NULL,
    key text NOT NULL,
    PRIMARY KEY (run, fingerprint)
  );
  CREATE TABLE cookies (run integer, domain bigint, jar text NOT NULL, PRIMARY KEY (run, domain)) WITH (fillfactor = 70);
  ALTER TABLE runs ADD stage integer NOT NULL DEFAULT 0, ADD staged_at bigint NOT NULL DEFAULT 0;
  ALTER TABLE workers ADD functions text[] NOT NULL DEFAULT '{}';
  -- Hashes do not compress.
  ALTER TABLE blobs ALTER bytes SET STORAGE EXTERNAL;

  -- Goes before commit_batch, in one statement. The blobs come end to end, since an array would travel as text.
  CREATE FUNCTION commit_news(holder integer, run_id integer, news jsonb, blob_bytes bytea)
  RETURNS boolean LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM FROM workers WHERE id = holder AND NOT gone FOR KEY SHARE;
    IF holder IS NOT NULL AND NOT FOUND THEN RETURN false; END IF;
    INSERT INTO passes SELECT shard, name
      FROM jsonb_array_elements_text(news->'assigned') name, generate_series(0, ${SHARDS - 1}) shard ON CONFLICT DO NOTHING;
    DELETE FROM passes USING jsonb_populate_recordset(NULL::passes, news->'made') made
      WHERE (passes.shard, passes.name) = (made.shard, made.name);
    INSERT INTO cookies SELECT run_id, key::bigint, value FROM jsonb_each_text(news->'jars')
      ON CONFLICT (run, domain) DO UPDATE SET jar = excluded.jar;
    INSERT INTO blobs SELECT name, substr(blob_bytes, start + 1, length)
      FROM jsonb_to_recordset(news->'blobs') AS given (name text, start integer, length integer)
      ON CONFLICT (name) DO UPDATE SET bytes = excluded.bytes;
    RETURN true;
  END $$;
`;

/** Fingerprints are random, so the lowest are a fair sample. */
const SELECT_SAMPLE = `
  SELECT urls.*, ${VISIT_SUMMARY_COLUMNS} FROM urls JOIN visits ON visits.id = urls.visit
  WHERE auxiliary = 0 ORDER BY fingerprint LIMIT $1`;

/** A pass that is made again offers the same pages at the same worth, so this needs no fence. */
const INSERT_OFFERS = `
  INSERT INTO offers SELECT $1, * FROM unnest($2::bigint[], $3::float8[], $4::float8[], $5::smallint[], $6::text[])
  ON CONFLICT DO NOTHING`;

const SELECT_CHOSEN = `
  SELECT key, place FROM (
    SELECT key, shard, row_number() OVER (ORDER BY least(by_neglect, $3::bigint + 1), worth DESC, fingerprint) - 1 AS place
    FROM (SELECT *, row_number() OVER (ORDER BY neglect DESC, fingerprint) AS by_neglect FROM offers WHERE run = $1) ranked
  ) placed WHERE place < $2 AND shard = ANY($4)`;

const OFFERS_PER_WRITE = 10_000;

/** One run's, for some of the shards. */
export class ShardWork {
  readonly #database: Database;
  readonly #run: number;
  readonly #shards: readonly number[];

  constructor(database: Database, run: number, shards: readonly number[]) {
    this.#database = database;
    this.#run = run;
    this.#shards = shards;
  }

  /** For each pass, the shards that owe it. */
  async owed(): Promise<Map<string, number[]>> {
    const query = "SELECT name, array_agg(shard ORDER BY shard) AS shards FROM passes WHERE shard = ANY($1) GROUP BY 1";
    return new Map((await this.#database.rows(query, this.#shards)).map(({ name, shards }) => [name, shards]));
  }

  async stage(): Promise<{ number: number; since: number }> {
    const [row] = await this.#database.rows("SELECT stage, staged_at FROM runs WHERE id = $1", this.#run);
    return { number: row!.stage, since: row!.staged_at };
  }

  async sample(size: number): Promise<PageRecord[]> {
    return (await this.#database.rows(SELECT_SAMPLE, size)).map(toPageRecord);
  }

  async offer(all: readonly Offer[]): Promise<void> {
    for (const offers of batchesOf(all, OFFERS_PER_WRITE)) {
      const keys = offers.map(({ key }) => key);
      const numbers = [
        keys.map(fingerprintOf),
        offers.map(({ worth }) => worth),
        offers.map(({ neglect }) => neglect),
        keys.map((key) => shardOf(originOf(key))),
      ];
      await this.#database.rows(INSERT_OFFERS, this.#run, ...numbers.map(arrayOf), keys);
    }
  }

  async chosen(budget: number, neglected: number): Promise<Map<string, number>> {
    const rows = await this.#database.rows(SELECT_CHOSEN, this.#run, budget, neglected, this.#shards);
    return new Map(rows.map(({ key, place }) => [key, place]));
  }

  async jars(domains: readonly string[]): Promise<Map<string, string>> {
    const names = new Map(domains.map((domain) => [fingerprintOf(domain), domain]));
    const query = "SELECT domain, jar FROM cookies WHERE run = $1 AND domain = ANY($2::bigint[])";
    const rows = await this.#database.rows(query, this.#run, arrayOf([...names.keys()]));
    return new Map(rows.map(({ domain, jar }) => [names.get(domain)!, jar]));
  }

  /** Also what earlier runs have left, which were cut short. */
  async clear(): Promise<void> {
    await this.#database.rows("DELETE FROM cookies WHERE run <= $1", this.#run);
    await this.#database.rows("DELETE FROM offers WHERE run <= $1", this.#run);
  }
}
