import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { story, times } from "../support/pages.js";
import { serve } from "../support/web.js";
import { follow } from "./runner.js";

test("back up and repair", async () => {
  const paths = times(19, (at) => `/stories/${at}`);
  const web = await serve({
    "/": story("home", paths),
    ...Object.fromEntries(paths.map((path) => [path, story(path)])),
  });
  const reader = await follow("repair", { sites: { "https://example.com": web } });
  await reader.runUntil("rm crawl/crawl.db");
  const asked = web.requests.length;
  await reader.runUntil("dragline crawl");
  expect(web.requests).toHaveLength(asked);

  truncateSync(join(reader.root, "crawl/warc/dragline-00001.warc.gz"), 15_000);
  await reader.run("dragline crawl", 1);
  // The way out that the prose offers first.
  await reader.also("cp -a crawl other && cp backup/warc/*.gz other/warc && dragline verify --dir other");
  await reader.runUntil();
  await reader.also("dragline verify");
});
