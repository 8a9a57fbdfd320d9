import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { serve } from "../support/web.js";
import { follow, Reader } from "./runner.js";
import { rockPools } from "./sites.js";

test("a site to Markdown", async () => {
  const web = await serve(rockPools());
  const swap = { "site/example.com": `site/127.0.0.1_${web.port}` };
  const reader = await follow("markdown", { sites: { "https://example.com": web }, swap });
  await reader.runUntil();
  expect(reader.read("site/llms.txt")).toContain("Hermit crabs");
  expect(reader.read("pages.jsonl").trim().split("\n")).toHaveLength(3);
});

test("the README's page as Markdown", async () => {
  const sites = { "https://example.com": await serve(rockPools()) };
  await new Reader(readFileSync("README.md", "utf8"), { sites }).run("dragline scrape");
});
