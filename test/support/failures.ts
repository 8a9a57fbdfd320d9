import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Site } from "../../src/index.js";
import type { WarcPosition } from "../../src/model/records.js";
import { SqliteStore } from "../../src/store/sqlite/store.js";
import { story } from "./pages.js";
import { served } from "./web.js";

const BELOW_HUB = ["/child", "/child-excluded", "/child-private"];
const BELOW_HOME = ["/hub", "/refused", "/cut-off", "/gone", "/excluded"];

/** A site on a good day and on a bad one, and the paths whose files outlive a crawl on the second with `*excluded`. */
export const FAILING_SITE = {
  before: {
    ...Object.fromEntries([...BELOW_HUB, ...BELOW_HOME].map((path) => [path, story(path)])),
    "/": story("home", BELOW_HOME),
    "/hub": story("hub", BELOW_HUB),
  },
  after: {
    "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /*private"),
    "/hub": { status: 500 },
    "/refused": { status: 403 },
    "/cut-off": { status: 502 },
    "/gone": { status: 404 },
  },
  kept: ["/", "/child", "/cut-off", "/hub", "/refused"],
};

/** The paths of the URLs in a folder's manifest. Each one's file must exist. */
export function exportedPaths(out: string): string[] {
  const manifest: Record<string, string> = JSON.parse(readFileSync(join(out, "manifest.json"), "utf8"));
  for (const name of Object.values(manifest)) readFileSync(join(out, name));
  return Object.keys(manifest)
    .map((url) => new URL(url).pathname)
    .sort();
}

export async function recordOf(site: Site, url: string): Promise<WarcPosition> {
  const store = new SqliteStore(join(site.dir, "crawl.db"));
  return (await store.page(url).finally(() => store.close()))!.visit!.record!;
}

/** Overwrites the middle of a page's record, and returns a function that restores it. */
export async function spoil(site: Site, url: string): Promise<() => void> {
  const { file, offset, length } = await recordOf(site, url);
  const path = join(site.dir, "warc", file);
  const [whole, middle] = [readFileSync(path), offset + (length >> 1)];
  writeFileSync(path, Buffer.from(whole).fill(0, middle, middle + 10));
  return () => writeFileSync(path, whole);
}
