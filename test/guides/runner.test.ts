import { expect, test } from "vitest";
import { serve } from "../support/web.js";
import { matches, Reader } from "./runner.js";

const fenced = (language: string, ...lines: string[]): string => `\`\`\`${language}\n${lines.join("\n")}\n\`\`\`\n`;

test.each([
  ["3 pages in 1.2 s", "3 pages in 40 ms", true],
  ["3 pages in 1.2 s", "4 pages in 1.2 s", false],
  ["a … c", "a b c", true],
  ["a …", "a b\nc", false],
  ["a\n…\nd", "a\nb\nc\nd", true],
  ["a", "a\nwarning", false],
  ["a.c", "abc", false],
  ["", "a", false],
])("%j against %j: %s", (shown, printed, same) => {
  expect(matches(shown, printed)).toBe(same);
});

test("swaps origins both ways, keeps exports, and knows which commands are left", async () => {
  const web = await serve({ "/": "<a href=/next>Next</a>" });
  const steps = ["$ export URL=https://example.com/", "$ dragline scrape $URL \\", "  --format links"];
  const markdown = fenced("console", ...steps, "https://example.com/next") + fenced("sh", "dragline crawl");
  const reader = new Reader(markdown, { sites: { "https://example.com": web } });
  await reader.runUntil();
  expect(reader.left()).toEqual(["dragline crawl"]);
});

test("fails on other output, and on another exit code", async () => {
  const reader = new Reader(fenced("console", "$ echo a", "b", "$ false"), {});
  await expect(reader.run("echo")).rejects.toThrow("$ echo a");
  await expect(reader.run("false")).rejects.toThrow("expected 1");
});
