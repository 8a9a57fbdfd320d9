import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { crawled } from "../support/crawls.js";
import { exportedPaths, FAILING_SITE, spoil } from "../support/failures.js";
import { story } from "../support/pages.js";
import { type Reply, serve } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";

const OPTIONS = { external: false, retries: 0 };
const ROUTES = { "/": story("home", "/a", "/b"), "/a": story("a"), "/b": story("b") };

test("a Markdown folder keeps and lists the files of what another crawl has missed", async () => {
  const routes: Record<string, Reply> = { ...FAILING_SITE.before };
  const [web, out] = [await serve(routes), tempFolder()];
  await (await crawled(web.url(), OPTIONS)).site.export("markdown", { out });
  Object.assign(routes, FAILING_SITE.after);
  const { site } = await crawled(web.url(), { ...OPTIONS, exclude: ["*excluded"] });
  expect(await site.export("markdown", { out })).toMatchObject({ rows: 1, kept: 4, removed: 4 });
  expect(exportedPaths(out)).toEqual(FAILING_SITE.kept);
  expect(readFileSync(join(out, "llms.txt"), "utf8")).toMatch(/earlier crawl.*child\.md/s);
});

test("each search and export says that it lacks a damaged page, until the file is restored", async () => {
  const [web, out] = [await serve(ROUTES), tempFolder()];
  await (await crawled(web.url(), OPTIONS)).site.export("markdown", { out });
  const { site } = await crawled(web.url(), OPTIONS);
  const restore = await spoil(site, web.url("/a"));
  const warnings: string[] = [];
  const onWarning = (message: string): number => warnings.push(message);
  expect(await site.search("story", { onWarning })).toHaveLength(2);
  for (const kind of ["jsonl", "csv", "sitemap"] as const)
    expect(await site.export(kind, { out: join(tempFolder(), "file"), onWarning })).toMatchObject({ rows: 2 });
  expect(warnings).toEqual(Array(4).fill(expect.stringMatching(/Left out 1 page .*dragline repair/)));
  expect(await site.export("markdown", { out })).toMatchObject({ rows: 2, kept: 1, removed: 0 });
  await expect(site.document(web.url("/a"))).rejects.toThrow("dragline repair");
  restore();
  expect(await site.search("story")).toHaveLength(3);
});

test("a page that is damaged after it was indexed is left out only where a selector needs its body", async () => {
  const [web, out] = [await serve(ROUTES), tempFolder()];
  const { site } = await crawled(web.url(), OPTIONS);
  await site.index();
  await spoil(site, web.url("/a"));
  expect(await site.export("markdown", { out })).toMatchObject({ rows: 3 });
  const warnings: string[] = [];
  const options = { out, select: { headline: "h1" }, onWarning: (message: string) => warnings.push(message) };
  expect(await site.export("markdown", options)).toMatchObject({ rows: 2, kept: 1, removed: 0 });
  expect(warnings).toEqual([expect.stringContaining("Left out 1 page"), expect.stringContaining("Kept 1 file")]);
});
