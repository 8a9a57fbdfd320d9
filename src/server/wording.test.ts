import { expect, test } from "vitest";
import { inApiWords } from "./wording.js";

test.each([
  ["the body is larger than --max-size 5 MB", "the body is larger than `maxSize` 5 MB"],
  ["a sitemap, and --no-sitemaps is set", "a sitemap, and `sitemaps: false` is set"],
  ["Name another, or use --no-like and --topic.", "Name another, or use `like: null` and `topic`."],
  ["Add --queue redis://HOST.", "Add --queue redis://HOST (the server's owner sets --queue when starting it)."],
  ["matches --exclude /a(--depth", "matches `exclude` /a(--depth"],
  ['"--depth" is no URL, nor is https://a.test/--scope', '"--depth" is no URL, nor is https://a.test/--scope'],
])("%s", (message, reworded) => {
  expect(inApiWords(message)).toBe(reworded);
});
