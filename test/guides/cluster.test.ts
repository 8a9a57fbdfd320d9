import { describe, expect, test } from "vitest";
import { hasServers, servers } from "../cluster/support.js";
import { html, story, times } from "../support/pages.js";
import { serve } from "../support/web.js";
import { tempFolder } from "../support/workspace.js";
import { follow } from "./runner.js";

describe.skipIf(!hasServers)("with PostgreSQL and Redis", () => {
  const started = servers();

  test("a cluster", async () => {
    const paths = times(9, (at) => `/stories/${at}`);
    const stories = (key: string) => Object.fromEntries(paths.map((path) => [path, story(key + path)]));
    const news = html("A new lighthouse", "<p>The lighthouse on the north pier was lit on Monday.</p>");
    const first = await serve({ "/": story("first", paths, "/news"), "/news": news, ...stories("first") });
    const second = await serve({ "/": story("second", paths), ...stories("second") });
    const reader = await follow("cluster", {
      sites: { "https://example.com": first, "https://example.org": second },
      swap: {
        "postgres://dragline@localhost/crawl": await started.postgres.database(),
        "redis://localhost": started.redis.url,
        "/srv/crawl": tempFolder(),
      },
    });
    // The test's own servers stand for the ones that this block installs.
    reader.block("sh");
    reader.write("sites.txt", `${first.url()}\n${second.url()}\n`);
    await reader.runUntil("dragline worker");
    expect(first.requests).toEqual([]);
    await reader.runUntil();
  });
});
