import { describe, expect, test } from "vitest";
import { IndexFile } from "../../src/products/search/sqlite/index-file.js";
import { indexContract } from "../support/index-contract.js";
import { story } from "../support/pages.js";
import { pagesOf, tempFolder } from "../support/workspace.js";
import { crawled } from "./crawled.js";

describe("the index in a folder", () => {
  indexContract(async () => {
    const folder = tempFolder();
    return () => new IndexFile(folder);
  });
});

test("pages have their ranks once there is an index", async () => {
  const { site, web, find } = await crawled({ "/a": story("a", "/b"), "/b": story("b") });
  expect((await site.why(web.url("/b"))).rank).toBeUndefined();
  expect(await find("type:html")).toEqual(["/b", "/a"]);
  expect((await site.why(web.url("/b"))).rank).toBeCloseTo(1.3, 2);
  expect((await pagesOf(site)).get(web.url("/a"))!.rank).toBeCloseTo(0.7, 2);
});
