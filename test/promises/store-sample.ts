// Stores a small crawl of a format, in a folder and on a cluster:
//
//   npx tsx test/promises/store-sample.ts FORMAT [CHECKOUT]
//
// CHECKOUT is the built release that makes it, by default this one. A sample that is there already is kept, since
// that of a released format is never made again.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import type * as dragline from "../../src/index.js";
import { Postgres } from "../support/postgres.js";
import { program } from "../support/programs.js";
import { RedisServer } from "../support/redis.js";
import { contentsOf, folderOf, PLACEHOLDERS, SITE, sampleWeb } from "./sample-crawl.js";

const [format, checkout = "."] = process.argv.slice(2);
if (!(Number(format) > 0)) throw new Error("Give the number of the format.");
const { open }: typeof dragline = await import(pathToFileURL(resolve(checkout, "dist/index.js")).href);
const folder = folderOf(Number(format));

/** The recrawl's budget leaves a page in the queue. */
async function store(address: string, contents: string, servers = {}): Promise<void> {
  const site = await open(address);
  await site.crawl(SITE, { ...sampleWeb(1).options, ...servers, maxPages: 10 });
  await site.recrawl({ ...sampleWeb(2).options, all: true, retryFailed: false, maxPages: 9 });
  await site.index();
  writeFileSync(contents, JSON.stringify(await contentsOf(site), null, 2));
  await site.close();
}

if (!existsSync(join(folder, "crawl"))) {
  await store(join(folder, "crawl"), join(folder, "contents.json"));
  for (const name of ["crawl.lock", "index.lock", "spool"])
    rmSync(join(folder, "crawl", name), { recursive: true, force: true });
}

if (!existsSync(join(folder, "cluster"))) {
  const initdb = program("initdb")!;
  const postgres = await Postgres.start(initdb);
  const redis = await RedisServer.start(program("redis-server")!);
  try {
    const [db, archive] = [await postgres.database(), join(folder, "cluster/archive")];
    await store(db, join(folder, "cluster/contents.json"), { queue: redis.url, archive });
    const dump = execFileSync(join(dirname(initdb), "pg_dump"), ["--inserts", "--no-owner", db], { encoding: "utf8" })
      // These lines are for psql, which the tests do without.
      .replace(/^\\(un)?restrict .*$/gm, "")
      .replaceAll(archive, PLACEHOLDERS.archive)
      .replaceAll(redis.url, PLACEHOLDERS.queue);
    writeFileSync(join(folder, "cluster/dump.sql.gz"), gzipSync(dump));
  } finally {
    await Promise.all([postgres.remove(), redis.crash()]);
  }
}
