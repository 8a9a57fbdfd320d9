import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/model/limits.js";
import { anchors, html, story } from "../support/pages.js";
import { moved } from "../support/web.js";
import { crawlRoutes } from "./support.js";

test("a long URL is fetched, and an overlong one is skipped with its reason", async () => {
  const [long, overlong] = [`/${"a".repeat(8000)}`, `/${"b".repeat(100_000)}`];
  const { web, summary } = await crawlRoutes({
    "/": story("home", long, overlong, "/out"),
    "/out": moved(`${overlong}c`.replace("b", "c")),
  });
  expect([web.count(long), web.paths().length, summary.status.reasons.limit]).toEqual([1, 3, 2]);
});

test("past the limits of a page, what came before is used and the page says so", async () => {
  const between = (filler: string): string => html("page", anchors("/before") + filler + anchors("/after"));
  const { web, page } = await crawlRoutes({
    "/": story("home", "/links", "/bytes"),
    "/links": between("<a href=/before></a>".repeat(LIMITS.linksPerPage)),
    "/bytes": {
      body: gzipSync(between(" ".repeat(LIMITS.parsedBytes)), { level: 1 }),
      headers: { "content-encoding": "gzip" },
    },
  });
  expect([page("/links")?.note, page("/bytes")?.note]).toEqual([
    expect.stringContaining("links"),
    expect.stringContaining("32 MiB"),
  ]);
  expect([web.count("/before"), web.count("/after")]).toEqual([1, 0]);
});

test("deep nesting hides no link, and a long title is cut", async () => {
  const { web, page } = await crawlRoutes({
    "/": html("t".repeat(5000), "<div><b>".repeat(100_000) + anchors("/deep")),
  });
  expect([web.count("/deep"), page("/")?.title?.length]).toEqual([1, LIMITS.titleLength]);
});

test("docs/reference/limits.md states every fixed limit", () => {
  const manual = readFileSync(new URL("../../docs/reference/limits.md", import.meta.url), "utf8");
  const { reading, unpacked, ...others } = LIMITS;
  const packed = { unpackedBytes: unpacked.bytes, xmlElements: unpacked.elements, parts: unpacked.parts };
  for (const [name, value] of Object.entries({ ...others, ...reading, ...packed })) {
    const size = value >= 2 ** 20 ? `${value / 2 ** 20} MiB` : `${value / 1024} KiB`;
    expect(manual, name).toContain(`**${name.endsWith("Bytes") ? size : value.toLocaleString("en")}**`);
  }
});
