import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { parse as parseCsv } from "csv-parse/sync";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse as parseYaml } from "yaml";
import type { DocumentOptions } from "../../src/index.js";
import { foldedName } from "../../src/products/export/file-names.js";
import { ManifestFolder } from "../../src/products/export/manifest-folder.js";
import { writeSitemap } from "../../src/products/export/sitemap.js";
import { html, story, times, words } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { collect, tempFolder, Workspace } from "../support/workspace.js";
import { crawled } from "./crawled.js";

const read = (...path: string[]): string => readFileSync(join(...path), "utf8");

test("documents have metadata, selected fields and chunks", async () => {
  const body = `<nav><b class="price">9</b></nav><main><h1>Guide</h1><p>${words(1, 40)}</p><h2>Limits</h2><p>${words(2, 40)}</p></main>`;
  const { site } = await crawled({
    "/guide": html("Guide", body, '<meta name="author" content="Ann">'),
    "/notes.txt": served("text/plain", "Some notes"),
  });
  const documents = await collect(site.documents({ select: { price: ".price" } }));
  expect(documents.sort((a, b) => a.url.localeCompare(b.url))).toMatchObject([
    { title: "Guide", language: "en", metadata: { author: "Ann" }, fields: { price: ["9"] } },
    { type: "text", text: "Some notes", fields: { price: [] } },
  ]);
  const chunks = (await collect(site.documents({ chunk: 350 }))).filter(({ type }) => type === "html");
  expect(chunks).toMatchObject([
    { chunk: 0, headings: ["Guide"] },
    { chunk: 1, headings: ["Guide", "Limits"] },
  ]);
});

test("publishers' preferences are exported, and a purpose or a relevance filters", async () => {
  const { site, web, find, revise } = await crawled({
    "/robots.txt": served("text/plain", "User-agent: *\nContent-Signal: ai-train=no\nContent-Usage: /open/ train-ai=y"),
    "/a": story("a"),
    "/open/b": story("b"),
    "/open/c": { body: story("c"), headers: { "content-signal": "search=no, ai-train=no" } },
  });
  const paths = async (options: DocumentOptions): Promise<string[]> =>
    (await collect(site.documents(options))).map(({ url }) => new URL(url).pathname).sort();
  const usage = new Map((await collect(site.documents())).map((document) => [document.url, document.usage]));
  expect(usage.get(web.url("/open/c"))).toEqual({ search: false, "ai-train": false });
  expect(await paths({ purpose: "ai-train" })).toEqual(["/open/b"]);
  expect(await paths({ purpose: "ai-input" })).toHaveLength(3);
  expect(await find("story")).toHaveLength(3);
  expect((await find("story", { purpose: "search" })).sort()).toEqual(["/a", "/open/b"]);

  await expect(paths({ minRelevance: 0.5 })).rejects.toThrow("--topic");
  await revise("/a", { relevance: 0.7 });
  await revise("/open/b", { relevance: 0.2 });
  expect(await paths({ minRelevance: 0.5 })).toEqual(["/a"]);
});

test("llms.txt begins with the seed, wherever its page comes", async () => {
  const { site, web } = await crawled(Object.fromEntries([..."mabcxyz"].map((name) => [`/${name}`, story(name)])));
  const out = tempFolder();
  await site.export("markdown", { out });
  expect(read(out, "llms.txt")).toContain(
    `# Story m\n\n> The pages of a crawl that begins at ${web.url("/m")} and 6 other seeds,`,
  );
});

test("a second Markdown export keeps names, rewrites what changed and removes only its own files", async () => {
  const { site, web, revise } = await crawled({
    "/": html('A: "title"\n---\n# [x]', `<p>${words("home")}</p>`),
    "/docs/a.html": story("a"),
    "/gone/b": story("b"),
    "/c": story("c"),
  });
  const out = tempFolder();
  const host = `127.0.0.1_${web.port}`;
  mkdirSync(join(out, host));
  writeFileSync(join(out, host, "c.md"), "mine");
  expect(await site.export("markdown", { out })).toMatchObject({ rows: 4, written: 4 });
  const manifest = JSON.parse(read(out, "manifest.json"));
  expect(manifest[web.url("/docs/a.html")]).toBe(`${host}/docs/a.md`);
  expect(parseYaml(read(out, host, "index.md").split(/^---$/m)[1]!)).toMatchObject({ title: 'A: "title" --- # [x]' });
  expect(read(out, "llms.txt")).toContain(`- [Story a](${host}/docs/a.md)`);
  const writtenAt = statSync(join(out, host, "index.md")).mtimeMs;

  await revise("/gone/b", { state: "retired" });
  await revise("/c", {}, "/gone/b");
  writeFileSync(join(out, "manifest.json"), JSON.stringify(manifest));
  expect(await site.export("markdown", { out })).toMatchObject({ written: 1, unchanged: 2, removed: 1 });
  expect(read(out, manifest[web.url("/c")])).toContain("# Story b");
  expect(statSync(join(out, host, "index.md")).mtimeMs).toBe(writtenAt);
  expect([existsSync(join(out, host, "gone")), read(out, host, "c.md")]).toEqual([false, "mine"]);
  expect(readdirSync(out).sort()).toEqual([".manifest.sha256", host, "llms.txt", "manifest.json"]);
});

test("file names are distinct and portable, and never leave the folder", async () => {
  const unit = fc.constantFrom(
    ..."/ / a A .md . %2e%2e%2f %5c CON nul. é e%CC%81 ? * : %00 %ff".split(" "),
    "長".repeat(60),
  );
  const urls = new Set(fc.sample(fc.string({ unit }), 600).map((path) => new URL(`http://example.com/${path}`).href));
  const [out, elsewhere] = [tempFolder(), tempFolder()];
  symlinkSync(elsewhere, join(out, "linked.example"));
  const names: string[] = [];
  await ManifestFolder.fill(out, [], async (folder) => {
    for (const url of [...urls, "http://linked.example/a"]) {
      names.push(folder.nameFor(url, ".md"));
      folder.write(names.at(-1)!, url);
    }
  });
  expect(new Set(names.map(foldedName)).size).toBe(urls.size + 1);
  expect(names.filter((name) => Buffer.byteLength(name) > 200)).toEqual([]);
  const invalid = /^\.|\.$|^$|[<>:"\\|?* ]|^(con|nul)(\.|$)/i;
  expect(names.flatMap((name) => name.split("/")).filter((part) => invalid.test(part))).toEqual([]);
  expect(readdirSync(elsewhere)).toEqual([]);
});

test("a folder knows the files of an export that was cut off, and refuses a foreign manifest", async () => {
  const out = tempFolder();
  const cutOff = ManifestFolder.fill(out, [], async (folder) => {
    folder.write(folder.nameFor("http://example.com/a", ".md"), "a");
    throw new Error("cut off");
  });
  await expect(cutOff).rejects.toThrow("cut off");
  expect(await ManifestFolder.fill(out, [], async () => {})).toMatchObject({ removed: 1 });
  for (const foreign of ['{\n  "name": "My app"\n}', '{"http://example.com/": "../outside"}']) {
    writeFileSync(join(out, "manifest.json"), foreign);
    await expect(ManifestFolder.fill(out, [], async () => {})).rejects.toThrow("not a manifest that dragline wrote");
  }
});

test("a sitemap of more than 50,000 URLs is split", async () => {
  const entries = times(50_001, (at) => ({ url: `https://example.com/?a&n=${at}`, modified: "2024-05-06T10:00" }));
  const out = join(tempFolder(), "sitemap.xml");
  const parts = await writeSitemap(entries, out);
  expect(parts.map((part) => read(part).match(/<url>/g)!.length)).toEqual([50_000, 1]);
  expect(read(out)).toContain("<loc>https://example.com/sitemap-2.xml</loc>");
  expect(read(dirname(out), "sitemap-2.xml")).toContain("?a&amp;n=50000</loc><lastmod>2024-05-06</lastmod>");
  await expect(writeSitemap(entries, new PassThrough())).rejects.toThrow("--out");
});

test("the commands print text that stays text, and refuse flags that do not apply", async () => {
  const web = await serve({
    "/": html("=cmd|' /C calc'!A0", '<p>-1+2, "otter"</p><a href="/old" rel="nofollow">x</a><a href="/t.md">y</a>'),
    "/old": moved("/"),
    "/t.md": served("text/markdown", "# otter \x1b]0;owned\x07 \x9b31m\n\nbody"),
  });
  const workspace = new Workspace();
  await workspace.ok("crawl", web.url());
  const printed = async (...args: string[]): Promise<string> => (await workspace.ok(...args)).stdout;
  const [row] = parseCsv<Record<string, string>>(await printed("export", "csv", "--select", "link=a@href"), {
    columns: true,
  });
  expect(row).toMatchObject({ title: "'=cmd|' /C calc'!A0", text: expect.stringMatching(/^'-1\+2, "otter"/) });
  expect(row!.link).toBe(`${web.url("/old")}\n${web.url("/t.md")}`);
  for (const args of [
    ["search", "otter"],
    ["export", "jsonl"],
    ["export", "csv"],
  ]) {
    expect(await printed(...args)).not.toMatch(/[^\P{Cc}\r\n]/u);
  }
  expect((await printed("export", "sitemap")).match(/<loc>/g)).toHaveLength(2);
  expect(await printed("export", "graph")).toContain(`${web.url()},${web.url("/old")},link,true`);
  expect(await printed("export", "graph", "--format", "dot")).toContain(`"${web.url()}" -> "${web.url("/t.md")}"`);
  expect(await workspace.json("export", "jsonl", "--out", "new/all.jsonl")).toMatchObject([{ rows: 2 }]);

  const refusals = {
    "export pdf": "jsonl, csv",
    "export markdown": "--out",
    "export sitemap --chunk 500": "does not take --chunk",
    "export csv --json": "not JSON",
    "export csv --select url=a": "another name",
    "export jsonl --select a=>>": "CSS selector",
    "export jsonl --min-relevance 7": "from 0 to 1",
    "export jsonl --out new": "is a folder",
    "export jsonl --out crawl/crawl.db": "part of the crawl",
    "search x --purpose fun": "ai-train",
  };
  for (const [line, message] of Object.entries(refusals)) {
    expect(await workspace.run(...line.split(" ")), line).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  }
});
