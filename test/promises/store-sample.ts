import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "../../src/index.js";
import { MIGRATIONS } from "../../src/store/sqlite/migrations.js";
import { contentsOf, folderOf, SITE, sampleWeb } from "./sample-crawl.js";

const folder = folderOf(MIGRATIONS.length);
if (existsSync(folder)) throw new Error(`${folder} is there already. A stored sample is never made again.`);
const site = await open(join(folder, "crawl"));
await site.crawl(SITE, { ...sampleWeb(1).options, maxPages: 10 });
await site.recrawl({ ...sampleWeb(2).options, all: true, retryFailed: false, maxPages: 9 });
writeFileSync(join(folder, "contents.json"), JSON.stringify(await contentsOf(site), null, 2));
await site.close();
for (const name of ["crawl.lock", "spool"]) rmSync(join(folder, "crawl", name), { recursive: true, force: true });
