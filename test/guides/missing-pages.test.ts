import { expect, test } from "vitest";
import { anchors } from "../support/pages.js";
import { serve, served } from "../support/web.js";
import { follow } from "./runner.js";
import { page, rockPools } from "./sites.js";

test("when pages are missing", async () => {
  const web = await serve({
    ...rockPools(),
    "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /docs/drafts/"),
    "/docs/kit": page("What to bring", anchors("/blog/boots", "/blog/nets", "drafts/survey", "old")),
    "/docs/old": page("Last year", "<p>The walks of last summer.</p>", '<meta name="robots" content="noindex">'),
    "/blog/boots": page("Boots", "<p>Wet weed is as slippery as ice.</p>"),
    "/blog/nets": page("Nets", "<p>A net tears legs and fins, so leave it at home.</p>"),
  });
  const reader = await follow("missing-pages", { sites: { "https://example.com": web } });
  await reader.runUntil("docs/night");
  expect(web.count("/docs/tides")).toBe(1);
  await reader.run("docs/night", 2);
  await reader.runUntil();
});
