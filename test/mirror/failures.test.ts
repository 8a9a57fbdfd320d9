import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { StorageError } from "../../src/model/errors.js";
import { damageBehind } from "../../src/warc/damage.js";
import { readResponse } from "../../src/warc/reader.js";
import { crawled } from "../support/crawls.js";
import { exportedPaths, FAILING_SITE, recordOf, spoil } from "../support/failures.js";
import { story, times } from "../support/pages.js";
import { type Reply, serve } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";
import { filesIn, mirrored } from "./support.js";

const OPTIONS = { assets: true, external: false, retries: 0 };

test("a mirror keeps the files of what another crawl has missed, and still links to them", async () => {
  const routes: Record<string, Reply> = { ...FAILING_SITE.before };
  const { web, out, textOf } = await mirrored(routes);
  Object.assign(routes, FAILING_SITE.after);
  const { site } = await crawled(web.url(), { ...OPTIONS, exclude: ["*excluded"] });
  const warnings: string[] = [];
  const summary = await site.export("mirror", { out, onWarning: (message) => warnings.push(message) });
  expect(exportedPaths(out)).toEqual(FAILING_SITE.kept);
  expect(summary).toMatchObject({ kept: 4, removed: 4 });
  expect(warnings).toEqual([expect.stringContaining("Kept 4 files")]);
  expect(textOf("/")).toContain('href="hub.html"');
  expect(textOf("/hub")).toContain("Story hub");
});

test("a crawl that stopped early removes nothing, and one without a gap removes what nothing links to", async () => {
  const routes = { "/": story("home", "/a"), "/a": story("a", "/b"), "/b": story("b"), "/admin": { status: 403 } };
  const { web, out } = await mirrored(routes);
  const early = await crawled(web.url(), { ...OPTIONS, maxPages: 1 });
  expect(await early.site.export("mirror", { out })).toMatchObject({ kept: 2, removed: 0 });
  routes["/a"] = story("a", "/admin");
  const whole = await crawled(web.url(), OPTIONS);
  expect(await whole.site.export("mirror", { out })).toMatchObject({ kept: 0, removed: 1 });
});

test("a damaged record costs a mirror only that page, whose earlier file stays", async () => {
  const { web, site, out, textOf } = await mirrored({
    "/": story("home", "/a", "/b"),
    "/a": story("a"),
    "/b": story("b"),
  });
  await spoil(site, web.url("/a"));
  const warnings: string[] = [];
  const onWarning = (message: string): number => warnings.push(message);
  expect(await site.export("mirror", { out, onWarning })).toMatchObject({ rows: 2, kept: 1, removed: 0 });
  expect([textOf("/a"), textOf("/")]).toEqual([story("a"), expect.stringContaining('href="a.html"')]);
  expect(warnings[0]).toMatch(/Left out 1 page .*\/a \(.*is damaged\).*dragline repair/);

  const fresh = tempFolder();
  expect(await site.export("mirror", { out: fresh })).toMatchObject({ written: 2, unchanged: 0, kept: 0 });
  expect(exportedPaths(fresh)).toEqual(["/", "/b"]);
  const home = filesIn(fresh).find((name) => name.endsWith("/index.html"))!;
  expect(readFileSync(join(fresh, home), "utf8")).toContain(`href="${web.url("/a")}"`);
});

test("damage is told from a failure of the storage", async () => {
  const web = await serve({ "/": story("home") });
  const { site } = await crawled(web.url(), OPTIONS);
  const [archive, record] = [join(site.dir, "warc"), await recordOf(site, web.url())];
  const verdict = async (): Promise<string | undefined> =>
    damageBehind(await readResponse(archive, record).catch((error) => error), archive, record);
  expect(await damageBehind(new StorageError("too many open files"), archive, record)).toBeUndefined();

  const file = join(archive, readdirSync(archive)[0]!);
  truncateSync(file, record.offset + 20);
  expect(await verdict()).toMatch(/is cut short$/);
  rmSync(file);
  expect(await verdict()).toMatch(/is missing$/);
  rmSync(archive, { recursive: true });
  expect(await verdict()).toBeUndefined();
  writeFileSync(archive, "");
  await expect(verdict()).rejects.toThrow("Check its permissions");
});

test("a page with too many links is saved whole, with the first of them rewritten", async () => {
  const { site, textOf } = await mirrored({ "/": '<a href="/a">x</a>'.repeat(200_002), "/a": story("a") });
  expect(textOf("/").endsWith(`<a href="a.html">x</a>${'<a href="/a">x</a>'.repeat(2)}`)).toBe(true);
  const warnings: string[] = [];
  await site.export("mirror", { out: tempFolder(), onWarning: (message) => warnings.push(message) });
  expect(warnings).toEqual([expect.stringContaining("more than 200,000 links")]);
});

test.each(["markdown", "mirror"] as const)(
  "export %s of a new crawl that met an outage removes nothing",
  async (kind) => {
    const paths = times(8, (n) => `/p${n}`);
    let isDown = false;
    const web = await serve((path) =>
      /robots|sitemap/.test(path) ? undefined : isDown ? story("maintenance") : story(path, paths),
    );
    const out = join(tempFolder(), "out");
    await (await crawled(web.url(), OPTIONS)).site.export(kind, { out });
    isDown = true;
    expect(await (await crawled(web.url(), OPTIONS)).site.export(kind, { out })).toMatchObject({ kept: 8, removed: 0 });
  },
);
