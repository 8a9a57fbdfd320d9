import { expect, test } from "vitest";
import { serve } from "../support/web.js";
import { follow } from "./runner.js";
import { KIT, rockPools } from "./sites.js";

test("a retrieval store kept in step", async () => {
  const routes = rockPools();
  const reader = await follow("sync", { sites: { "https://example.com": await serve(routes) } });
  await reader.runUntil("recrawl");
  routes["/docs/kit"] = KIT.replace("12 euros", "15 euros");
  await reader.run("recrawl");
  const [, deleted] = /"delete","id":("\w+")/.exec(await reader.run("--sync"))!;
  expect(reader.read("steps.jsonl")).toContain(deleted);

  const library = JSON.stringify(new URL("../../dist/index.js", import.meta.url));
  reader.write("sync.mjs", `${reader.block("js").replace('"dragline"', library)}console.log(...store.values());`);
  expect(await reader.also("node sync.mjs")).toContain("15 euros");
  expect(await reader.also("node sync.mjs")).toBe("\n");
});
