import { expect, test } from "vitest";
import type { CrawlOptions } from "../../src/index.js";
import { anchors, words } from "../support/pages.js";
import { serve, type Web } from "../support/web.js";
import { collect, tempSite, Workspace } from "../support/workspace.js";
import { SHAPES, type Shape } from "./shapes.js";
import { marked, THEMES } from "./theme.js";

const SETTINGS: Record<string, CrawlOptions> = {
  default: {},
  "one request at a time": { concurrency: 1 },
  "depth first": { order: "dfs" },
  "128 requests at a time": { perHost: 128, order: "bfs" },
  "a tiny cache": { cacheUrls: 100 },
};

function serveShape(shape: Shape, theme = marked): Promise<Web> {
  return serve((path) => {
    if (path === "/") return theme("Home", `<p>${words("home")}</p>${anchors("/s/")}`);
    const made = path.startsWith("/s/") && !path.includes("dragline") ? shape.serve(path) : undefined;
    return Array.isArray(made) ? theme(...made) : made;
  });
}

// GUARDS_MATRIX=1 tries each shape under every theme and setting, which takes minutes.
const cases = Object.entries(SHAPES).flatMap(([name, shape], index) =>
  Object.keys(THEMES).flatMap((theme, themeIndex) =>
    Object.keys(SETTINGS)
      .filter((_, at, all) => process.env.GUARDS_MATRIX || (themeIndex === 0 && at === index % all.length))
      .map((setting) => [name, theme, setting, shape] as const),
  ),
);

test.each(cases)("finishes %s (%s, %s)", async (_, theme, setting, shape) => {
  const [web, site] = [await serveShape(shape, THEMES[theme]), await tempSite()];
  const { ending } = await site.crawl(web.url(), { maxPages: shape.allowance + 300, ...SETTINGS[setting] });
  const asked = web.paths("/s/").map((path) => shape.realPath?.(path) ?? path);
  const lost = (shape.wanted ?? []).filter((path) => !asked.includes(path));
  expect(lost.length, `pages lost, such as ${lost[0]}`).toBe(0);
  expect(asked.length, "requests").toBeLessThanOrEqual(shape.allowance);
  expect(ending).toBe("complete");
  expect((await collect(site.pages())).filter(({ soft404 }) => soft404)).toEqual([]);
});

test("a theme that is not known yet does not hide a mirror", async () => {
  const shape = SHAPES["versions of a manual that differ on few pages"]!;
  const web = await serveShape(shape, THEMES.unmarked);
  await (await tempSite()).crawl(web.url());
  expect(web.paths("/s/")).toEqual(expect.arrayContaining(shape.wanted!));
});

test("a crawl that is killed inside a mirror resumes, and loses no page", async () => {
  const shape = SHAPES["versions of a manual that differ on few pages"]!;
  const workspace = new Workspace();
  let requests = 0;
  const web = await serveShape({
    ...shape,
    serve(path) {
      if (++requests === 200) first.child.kill("SIGKILL");
      return shape.serve(path);
    },
  });
  const first = workspace.start("crawl", web.url(), "--delay", 8);
  await first.ended;
  await workspace.ok("crawl", "--delay", 0);
  expect(web.paths("/s/")).toEqual(expect.arrayContaining(shape.wanted!));
});
