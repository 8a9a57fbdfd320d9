import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { html } from "../support/pages.js";
import { serve } from "../support/web.js";
import { follow } from "./runner.js";
import { rockPools } from "./sites.js";

test("checking links in CI", async () => {
  const web = await serve(rockPools());
  const reader = await follow("check", { sites: { "https://example.com": web } });
  const build = (kit: string, anchor: string): void => {
    const links = `\n<a href="${web.url(kit)}">Kit</a>\n<a href="tides.html#${anchor}">Tides</a>`;
    reader.write("public/index.html", html("Rock pools", links));
    reader.write("public/kit.html", html("What to bring", "<p>Wear boots.</p>"));
    reader.write("public/tides.html", html("Picking a tide", '<h2 id="arrive">When to arrive</h2>'));
  };
  mkdirSync(join(reader.root, "public"));
  build("/packing.html", "when");
  await reader.run("check public", 1);
  build("/kit.html", "arrive");
  await reader.run("--out");
  expect(reader.read("links.xml")).toContain("<testsuite");
  expect(web.requests).toEqual([]);
  await reader.runUntil();
});
