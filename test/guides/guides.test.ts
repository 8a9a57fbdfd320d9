import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { GUIDES } from "./runner.js";

test.each(readdirSync(GUIDES).map((file) => basename(file, ".md")))("%s is short, and a test follows it", (name) => {
  expect(readFileSync(join(GUIDES, `${name}.md`), "utf8").match(/\S+/g)!.length).toBeLessThan(600);
  expect(readFileSync(new URL(`${name}.test.ts`, import.meta.url), "utf8")).toContain(`follow("${name}"`);
});
