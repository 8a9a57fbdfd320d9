import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { collect, tempFolder } from "../support/workspace.js";
import { contentsOf, folderOf, SITE, sampleWeb } from "./sample-crawl.js";

/** Those that were released. A release that has a new one adds its sample with store-sample.ts. */
const formats = [1];

async function opened(format: number) {
  const dir = join(tempFolder(), "crawl");
  cpSync(join(folderOf(format), "crawl"), dir, { recursive: true });
  const site = await open(dir, { create: false });
  onTestFinished(() => site.close());
  return site;
}

test.each(formats)("a crawl in format %i opens whole", async (format) => {
  const site = await opened(format);
  const expected = JSON.parse(readFileSync(join(folderOf(format), "contents.json"), "utf8"));
  expect(await contentsOf(site)).toMatchObject(expected);
  expect((await site.verify()).faults).toEqual([]);
  expect(await site.search("narwhal")).toMatchObject([{ url: `${SITE}/news` }]);
});

test.each(formats)("a crawl in format %i goes on where it stopped, and knows what it has seen", async (format) => {
  const site = await opened(format);
  const { options, asked } = sampleWeb(2);
  expect(await site.crawl([], { ...options, maxPages: null })).toMatchObject({ ending: "complete" });
  expect(asked.filter((url) => !/robots|404-check/.test(url))).toEqual([`${SITE}/far`, `${SITE}/further`]);
  await site.recrawl({ ...options, all: true });
  expect(await collect(site.changes())).toEqual([]);
});
