import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { story } from "../support/pages.js";
import { serve } from "../support/web.js";
import { extendedBuild } from "./support.js";

const withFeature = (example, name) =>
  extendedBuild(example, `features/${name}/index.js`, "api/features.js", (code) =>
    code.replace("const FEATURES = [", `import { ${name} } from "../features/${name}/index.js";\n$&${name}, `),
  );

test("a new order can be named, and decides what is fetched first", async () => {
  const web = await serve({ "/": story("home", "/ccc", "/a", "/bb") });
  const { dragline } = extendedBuild(
    ...["order", "core/order/shortest.js", "core/order/orders.js"],
    (code, source) => code + /export \{ shortest.*/.exec(source)[0],
  );
  await dragline("crawl", web.url(), "--no-external", "--order", "shortest", "--concurrency", "1");
  expect(web.paths()).toEqual(["/", "/a", "/bb", "/ccc"]);
  expect((await dragline("crawl", "--help")).stdout).toContain("shortest");
});

test("a new option is a flag, a key in a file and a field of the API, and is stored with the crawl", async () => {
  const web = await serve({ "/": story("home", "/p?a=1", "/p?a=1&b=2") });
  const { cwd, node, dragline } = withFeature("option", "params");
  await dragline("crawl", web.url(), "--no-external", "--max-params", "0");
  await dragline("crawl");
  expect(web.paths()).toEqual(["/"]);
  writeFileSync(join(cwd, "more.yaml"), "max-params: 1");
  await dragline("crawl", "--config", "more.yaml");
  expect(web.paths()).toEqual(["/", "/p?a=1"]);

  await expect(dragline("crawl", "--max-params", "few")).rejects.toThrow("--max-params must be a whole number");
  expect((await dragline("crawl", "--help")).stdout).toMatch(/--max-params <n> +no URLs with more/);
  const parse =
    'import("./dist/server/api/requests.js").then((m) => console.log(m.CrawlRequest.parse({ maxParams: 2 })))';
  expect((await node("-e", parse)).stdout).toContain("maxParams: 2");
});

test("a new feature keeps its state from run to run, and has its line in the summary", async () => {
  const page = (body) => ({ body, headers: { server: "Teapot/1.0" } });
  const web = await serve({ "/": page(story("home", "/a")), "/a": page(story("other")) });
  const { dragline } = withFeature("feature", "servers");
  const crawl = async (...flags) => (await dragline("crawl", web.url(), "--no-external", ...flags)).stderr;
  expect(await crawl("--max-pages", "1")).toContain("Teapot served 1.");
  expect(await crawl("--max-pages", "2")).toContain("Teapot served 2.");
});
