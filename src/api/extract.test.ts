import { expect, test } from "vitest";
import { extract, InputError } from "../index.js";

const PAGE = `<html lang=fr><title>Thé</title><meta name=author content="Ann">
  <nav><a href=/>Accueil</a></nav><main><h1>Thé vert</h1><p>Voir <a href=../noir>le noir</a>.</main>`;

test("reads a page without a crawl", async () => {
  expect(await extract(PAGE, { url: "https://example.com/a/vert" })).toEqual({
    title: "Thé",
    text: "Thé vert\nVoir le noir.",
    markdown: "# Thé vert\n\nVoir [le noir](https://example.com/noir).",
    kind: "other",
    metadata: { author: "Ann" },
    language: "fr",
  });
});

test.each([
  ["UTF-8", new TextEncoder().encode(PAGE)],
  ["UTF-16 with a byte order mark", Buffer.from(`\ufeff${PAGE}`, "utf16le")],
  ["a declared charset", Buffer.from(`<meta charset=iso-8859-1>${PAGE}`, "latin1")],
])("decodes bytes in %s", async (_, bytes) => {
  expect(await extract(bytes)).toEqual(await extract(PAGE));
});

test("without a URL, writes a relative link as its text", async () => {
  expect((await extract(PAGE)).markdown).toBe("# Thé vert\n\nVoir le noir.");
});

test("names what is wrong with its arguments", async () => {
  await expect(extract(PAGE, { url: "/vert" })).rejects.toThrow(/"\/vert" is not an absolute URL/);
  await expect(extract(undefined as never)).rejects.toThrow(InputError);
});
