import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { madeUpWeb } from "../support/crawls.js";
import { story, times, tree } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { emptyCluster, hasServers, servers, until } from "./support.js";

describe.skipIf(!hasServers)("opening a run in a cluster", () => {
  const started = servers();
  const { options } = madeUpWeb(({ href, pathname }) => (pathname === "/" ? story(href) : undefined));

  /** With an example to learn from, the opening lasts until that has come. Its first request gets no response. */
  async function slowOpening() {
    const web = await serve((path) => (path === "/n/0" && web.count(path) === 1 ? () => {} : tree(4)(path)));
    return { web, like: web.url("/n/0"), hasBegun: () => until("the opening", () => web.count("/n/0")) };
  }

  test("a crawl that is killed, while opening or at work, resumes without waiting for its lease", async () => {
    const stalls = (path: string) => /^\/n\/[02]$/.test(path) && web.count(path) === 1;
    const web = await serve((path) => (stalls(path) ? () => {} : tree(4)(path)));
    const { db, site, founding } = await emptyCluster(started);
    const work = new Workspace();
    const command = ["crawl", "--db", db, "--queue", founding.queue, "--archive", founding.archive];
    for (const path of ["/n/0", "/n/2"]) {
      const { child, ended } = work.start(...command, "--like", web.url("/n/0"));
      await until(path, () => web.count(path) || child.exitCode !== null);
      child.kill("SIGKILL");
      expect((await ended).stderr).not.toMatch(/error|Waiting/);
    }
    expect((await work.ok("crawl", "--db", db)).stderr).not.toContain("Waiting");
    expect(await site.status()).toMatchObject({ fetched: 4, queued: 0 });
  });

  test("several commands at once take turns", async () => {
    const { db, site, founding } = await emptyCluster(started);
    const work = new Workspace();
    const flags = ["--db", db, "--queue", founding.queue, "--archive", founding.archive, "--detach"];
    const { like, hasBegun } = await slowOpening();
    const first = work.start("crawl", "--like", like, ...flags);
    await hasBegun();
    const warnings: string[] = [];
    const second = site.crawl("http://other.test/", {
      detach: true,
      onWarning: (text) => warnings.push(text),
      like: null,
    });
    await Promise.race([second, until("a word on the wait", () => warnings.length)]);
    expect(warnings[0]).toContain(`:${first.child.pid} to finish preparing a run`);
    first.child.kill("SIGINT");
    expect([(await first.ended).code, (await second).ending]).toEqual([130, "detached"]);
  });

  test("a worker says so when the opening was interrupted", async () => {
    const { site, founding } = await emptyCluster(started);
    const { like, hasBegun } = await slowOpening();
    const stop = new AbortController();
    await Promise.all([
      site.crawl([], { ...founding, like, signal: stop.signal }),
      hasBegun().then(() => stop.abort()),
    ]);
    await expect(site.work({ untilDone: true })).rejects.toThrow("cut off while it was being prepared");
  });

  test("it outlasts an outage of the database", async () => {
    const { site, founding } = await emptyCluster(started);
    const { like, hasBegun } = await slowOpening();
    const warnings: string[] = [];
    const outage = async () => {
      await hasBegun();
      await started.postgres.crash();
      await until("a warning", () => warnings.length, 10_000).finally(() => started.postgres.resume());
    };
    const crawl = site.crawl([], { ...founding, like, onWarning: (text) => warnings.push(text) });
    const [summary] = await Promise.all([crawl, outage()]);
    expect(summary).toMatchObject({ ending: "complete", status: { fetched: 4 } });
  });

  test("a worker that still waits for a crawl can be stopped", async () => {
    const { site } = await emptyCluster(started);
    const stop = new AbortController();
    expect((await site.work({ signal: stop.signal, onWarning: () => stop.abort() })).ending).toBe("interrupted");
  });

  test("the archive cannot move under a worker", async () => {
    const { site, founding } = await emptyCluster(started);
    await site.crawl(
      times(3, (n) => `http://site${n}.test/`),
      { ...options, ...founding },
    );
    const stop = new AbortController();
    const working = Promise.resolve(site.work({ fetcher: options.fetcher, signal: stop.signal }));
    await until("the worker", async () => (await site.status()).workers!.length);
    const archive = `${founding.archive}-new`;
    cpSync(founding.archive, archive, { recursive: true });
    await expect(site.crawl([], { archive, detach: true })).rejects.toThrow("Stop the workers");
    stop.abort();
    await working;
    expect((await site.crawl([], { archive, detach: true })).ending).toBe("detached");
  });
});
