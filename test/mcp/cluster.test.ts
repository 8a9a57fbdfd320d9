import { describe, expect, test } from "vitest";
import { emptyCluster, hasServers, servers, until } from "../cluster/support.js";
import { tree } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { connect } from "./client.js";

describe.skipIf(!hasServers)("with --db", () => {
  const started = servers();

  test("founds a cluster crawl, keeps to each budget, and leaves no limit behind", async () => {
    const [web, { db, site, founding }] = [await serve(tree(60)), await emptyCluster(started)];
    const flags = ["--db", db, "--queue", founding.queue, "--archive", founding.archive];
    const { call } = await connect(new Workspace(), ...flags, "--allow-private", "--delay", "100");
    expect(await call("crawl", { urls: [web.url("/n/0")], pages: 4 })).toMatchObject({
      visited: 4,
      ending: "max-pages",
    });
    expect((await call("read_page", { url: web.url("/n/0") })).markdown).toContain("Story tree 0");
    expect((await call("search", { query: "story" })).hits).toHaveLength(4);

    // A run that a call leaves open keeps its limit, also for a worker that comes later.
    const cancel = new AbortController();
    const crawling = call("crawl", { pages: 30 }, { signal: cancel.signal });
    await until("the run to begin", () => web.paths().length > 4);
    cancel.abort();
    await expect(crawling).rejects.toThrow(/abort/i);
    expect(await site.work({ untilDone: true })).toMatchObject({
      ending: "max-pages",
      status: { fetched: 34 },
      settings: { maxPages: 34 },
    });
    expect(await site.crawl([], { delay: 0 })).toMatchObject({ ending: "complete", status: { fetched: 60 } });
  });
});
