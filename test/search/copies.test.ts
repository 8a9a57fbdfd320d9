import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fingerprintOf } from "../../src/model/hash.js";
import { html, story, words } from "../support/pages.js";
import { tempFolder } from "../support/workspace.js";
import { crawled } from "./crawled.js";

const [FIRST, SECOND] = [words("first", 100), words("second", 100)];
const JAPANESE = "東京の図書館は月曜日に休館しますが、駅の近くの小さな本屋は毎日夜遅くまで開いています。";

function fileOf(name: string, content: string | Uint8Array): string {
  const path = join(tempFolder(), name);
  writeFileSync(path, content);
  return path;
}

function pdfOf(text: string): string {
  const lines = text.match(/(?:\S+ ?){1,8}/g)!.map((line) => `(${line}) '`);
  const stream = `BT /F 10 Tf 12 TL 50 750 Td ${lines.join(" ")} ET`;
  return `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length ${stream.length}>> stream\n${stream}\nendstream endobj
trailer <</Root 1 0 R>>`;
}

test("finds passages through changes of case, markup and single words, from text, HTML and PDF", async () => {
  const edited = `${FIRST} ${SECOND}`.split(" ").map((word, at) => (at % 15 === 7 ? "changed" : `<b>${word}</b>`));
  const { site, web, revise } = await crawled({
    "/whole": html("Whole", `<p>${edited.join(" ").toUpperCase()}</p>`),
    "/half": html("Half", `<p>${words("theirs", 400)}</p><p>${SECOND}</p>`),
    "/phrase": html("Phrase", `<p>${words("other")} ${words("first", 6)} ${words("more")}</p>`),
    "/shy": html("Shy", `<p>${JAPANESE}</p>`, '<meta name="robots" content="nosnippet">'),
    "/mirror": story("mirror"),
  });
  const text = `${FIRST}\n\n${SECOND}`;
  for (const file of [
    fileOf("a.txt", text),
    fileOf("a.html", `<p>${text}</p>`),
    fileOf("a.pdf", pdfOf(`${FIRST} ${SECOND}`)),
  ]) {
    const found = await site.copies(file);
    expect(
      found.map(({ url }) => url),
      file,
    ).toEqual([web.url("/whole"), web.url("/half")]);
    expect(found[0]!.share).toBeGreaterThan(0.9);
    expect(found[1]).toMatchObject({ file, share: 0.5, excerpt: expect.stringContaining(words("second", 10)) });
  }
  await revise("/mirror", { duplicateOf: fingerprintOf(web.url("/shy")) });
  expect(await site.copies({ text: JAPANESE })).toMatchObject([
    { url: web.url("/shy"), share: 1, excerpt: "" },
    { url: web.url("/mirror"), duplicateOf: web.url("/shy") },
  ]);

  await expect(site.copies(fileOf("short.txt", "too short"))).rejects.toThrow("fewer than 8 words");
  await expect(site.copies(fileOf("bad.pdf", "%PDF-1.4 no"))).rejects.toThrow("Save its text");
  await expect(site.copies(fileOf("a.gif", "GIF89a\0\0"))).rejects.toThrow("no text to compare");
  await expect(site.copies(join(tempFolder(), "missing"))).rejects.toThrow("there is no file");
});
