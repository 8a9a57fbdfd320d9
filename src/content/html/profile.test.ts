import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { profileText, type TextProfile } from "./profile.js";
import { scanHtml } from "./scan.js";

const URL = "https://example.com/tea/green%20leaves?page=2";

const numbered = (count: number, unit: (n: number) => string): string =>
  Array.from({ length: count }, (_, n) => unit(n)).join("");

function summary({ features, textHash }: TextProfile): unknown[] {
  return [features.length, createHash("sha256").update(features.join()).digest("hex").slice(0, 12), textHash];
}

describe("gives the hashes that stored crawls hold", () => {
  test.each([
    [
      "for numbers, links, references and pictures",
      "<title>Tea</title><nav>Home</nav><p>Green <b>lea</b>ves cost 3.50 at 10:20:30, <a href=/a>see more</a> of the caf&eacute; &lt; here<img src='a.png?v=123456789'>",
      [11, "6686041f7fb6", 7867821119283604],
    ],
    [
      "for main content in several scripts",
      "<main><p>Größe — 茶の木 ภาษาไทย слово one two three four</p></main><footer>small print</footer><p>after",
      [14, "63214c27251b", 5793120754620854],
    ],
    [
      "for a page that is all boilerplate",
      "<nav><p>This menu is never closed, so it holds all that the page says",
      [11, "543d27662c51", 91504479946853],
    ],
    [
      "for a page that is skimmed, over several tapes",
      numbered(
        9000,
        (n) => `<p>Paragraph ${n} goes on for long enough to count as a block of words <a href=${n}>link</a>`,
      ),
      [8192, "e40f4ccb4d22", 6002771553491340],
    ],
    [
      "for a block that is sampled",
      `<p>${numbered(30_000, (n) => `${n.toString(26).replace(/\d/g, "z")}${"ab"[n % 2]} `)}`,
      [3828, "a24a5413945b", 8039286367259536],
    ],
  ])("%s", (_, html, expected) => {
    expect(summary(scanHtml(Buffer.from(html), { agent: "", profileAs: URL }).profile!)).toEqual(expected);
  });

  test("for plain text", () => {
    const text = Buffer.from("Plain lines of text\nwith green tea and 12 more words in them\n");
    expect(summary(profileText(URL, text))).toEqual([9, "6c3b5fe01df5", 8103311617343376]);
  });
});

test("the opening is the main content's first block, without its links", () => {
  const html = "<p>Intro<main><p><a href=/>Home</a></p><h1>Not <i>found</i></h1>Sorry";
  expect(scanHtml(Buffer.from(html), { agent: "", profileAs: URL }).profile!.opening).toBe("Not found");
});
