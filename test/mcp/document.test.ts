import { expect, test } from "vitest";
import { crawled } from "../support/crawls.js";
import { html, story, tree, words } from "../support/pages.js";
import { moved, serve } from "../support/web.js";
import { collect } from "../support/workspace.js";

test("gives a page as the export does, through redirects and duplicates", async () => {
  const web = await serve({
    "/": story("home", "/a", "/copy", "/old", "/hidden", "/away", "/style.css"),
    "/a": story("a"),
    "/copy": story("a"),
    "/old": moved("/copy"),
    "/hidden": html("Hidden", `<p>${words("hidden")}</p>`, '<meta name="robots" content="noindex">'),
    "/away": moved("http://elsewhere.test/"),
  });
  const { site } = await crawled(web.url(), { concurrency: 1, external: false });
  const document = await site.document(web.url("/old"));
  expect(document).toEqual((await collect(site.documents())).find(({ url }) => url === web.url("/a")));
  expect(await site.document(web.url("/hidden"))).toMatchObject({ title: "Hidden", text: words("hidden") });
  await expect(site.document(web.url("/away"))).rejects.toThrow(/elsewhere\.test.* skipped \(outside --scope/);
  await expect(site.document(web.url("/style.css"))).rejects.toThrow(/skipped/);
  await expect(site.document(web.url(), { signal: AbortSignal.abort() })).rejects.toThrow(/abort/);
});

test("reads one page of a large crawl without indexing the rest", async () => {
  const web = await serve(tree(600));
  const { site } = await crawled(web.url("/n/0"));
  expect((await site.document(web.url("/n/599"))).markdown).toContain(words("tree 599"));
  expect(await site.index()).toMatchObject({ read: 600 });
});
