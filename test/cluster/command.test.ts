import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { story, tree, words } from "../support/pages.js";
import { freePort } from "../support/postgres.js";
import { program } from "../support/programs.js";
import { RedisServer } from "../support/redis.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { hasServers, servers, until } from "./support.js";

describe.skipIf(!hasServers)("the command with --db", () => {
  const started = servers();

  test("crawls, and then answers as it does for a folder", async () => {
    const pages = tree(12);
    const web = await serve((path) => (path === "/n/11" ? story("kingfisher", "/n/missing") : pages(path)));
    const work = new Workspace();
    const db = ["--db", await started.postgres.database()];
    await work.ok("crawl", web.url("/n/0"), ...db, "--queue", started.redis.url, "--archive", "archive");
    await work.ok("crawl", web.url("/n/0"));
    work.write("quote.txt", words("kingfisher"));

    const fields = ["url", "state", "status", "title", "share", "target", "source", "fetched", "markdown", "kind"];
    const answer = async (...args: string[]) => {
      const { stdout } = await work.run(...args, "--json");
      const rows = stdout.trim().split("\n");
      return rows.map((row) => JSON.stringify(JSON.parse(row), fields)).sort();
    };
    const questions = [
      ["status"],
      ["pages"],
      ["why", web.url("/n/7")],
      ["search", "kingfisher"],
      ["copies", "quote.txt"],
    ];
    for (const question of [
      ...questions,
      ["export", "jsonl"],
      ["export", "graph"],
      ["export", "records", "--each", "a", "--select", "to=@href"],
    ])
      expect(await answer(...question, ...db), question[0]).toEqual(await answer(...question));
    expect((await work.ok("show", web.url("/n/3"), ...db)).stdout).toBe(pages("/n/3"));
    const findings = await answer("check", web.url("/n/0"), ...db);
    expect([findings.length, findings]).toEqual([1, await answer("check", web.url("/n/0"))]);
    expect(await work.json("changes", "--against", "crawl", ...db)).toEqual([]);
    await work.ok("export", "wacz", "--out", "site.wacz", ...db);
    await work.ok("export", "mirror", "--out", "mirror", ...db);
    expect(readFileSync(join(work.root, "mirror/manifest.json"), "utf8")).toContain("/n/11");
    expect(await work.ok("prune", "--keep", 1, ...db)).toMatchObject({
      stdout: expect.stringContaining("Removed 12 pages and 0 older versions"),
    });
  });

  test("a worker waits for a crawl, shows in status, needs the credentials, and leaves on SIGTERM", async () => {
    const web = await serve((path, { headers }) => (headers.authorization ? tree(5)(path) : { status: 401 }));
    const work = new Workspace();
    work.env.DRAGLINE_DB = await started.postgres.database();
    expect(await work.run("worker", "--until-done")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/There is no crawl/),
    });
    const worker = work.start("worker", "--user", "a:b");
    const founding = ["--queue", started.redis.url, "--archive", "archive", "--user", "a:b", "--detach"];
    await work.ok("crawl", web.url("/n/0"), ...founding);
    await until("the end", async () => /complete/.test((await work.ok("status")).stdout));
    expect((await work.ok("status")).stdout).toMatch(new RegExp(`worker \\d+ +\\S+:${worker.child.pid}, \\d+ visits`));
    expect(web.paths()).toHaveLength(5);
    expect(await work.run("worker", "--until-done")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/made with credentials/),
    });
    worker.child.kill("SIGTERM");
    expect((await worker.ended).code).toBe(130);
    expect(await work.json("status")).toMatchObject([{ workers: [], running: false }]);
  });

  test("a wrong address or password is a clear error that does not repeat the password", async () => {
    const locked = await RedisServer.start(program("redis-server", "valkey-server")!, "right");
    onTestFinished(() => locked.crash());
    const stopped = await RedisServer.start(program("redis-server", "valkey-server")!);
    await stopped.crash();
    const work = new Workspace();
    const db = await started.postgres.database();
    const secret = (url: string) =>
      url.replace(/\/\/(postgres@)?/, (_, name) => `//${name ? "postgres" : ""}:hunter2@`);
    const crawl = (database: string, queue: string, ...more: string[]) => [
      ...["crawl", "http://site.test/", "--detach", "--db", database, "--queue", queue],
      ...(more.length > 0 ? more : ["--archive", "archive"]),
    ];
    const cases: [args: string[], code: number, message: RegExp][] = [
      [crawl(secret(db.replace(/:\d+/, `:${await freePort()}`)), locked.url), 1, /PostgreSQL at \S+ cannot be reached/],
      [crawl(secret(`${db}_absent`), locked.url), 2, /Create that database/],
      [crawl(db.replace("postgres@", "guarded:hunter2@"), locked.url), 2, /name and the password/],
      [crawl("mysql://a:hunter2@db/x", locked.url), 2, /--db takes an address like/],
      [crawl(db, secret(locked.url)), 2, /Redis at \S+ refuses/],
      [crawl(db, locked.url), 2, /Redis at \S+ refuses/],
      [crawl(db, secret(stopped.url)), 1, /Redis at \S+ cannot be reached/],
      [crawl(db, "hunter2@queue"), 2, /--queue takes an address like/],
      [crawl(db, started.redis.url, "--quiet"), 2, /Add --archive/],
      [["crawl", "http://site.test/", "--detach"], 2, /--detach is for a cluster/],
      [["status", "--db", secret(db), "--dir", "crawl"], 2, /Give one of them/],
      [["status", "--dir", secret(db)], 2, /Name a database with --db/],
      [["status", "--db", secret(db)], 2, /There is no crawl in postgres/],
    ];
    const check = async ([args, code, message]: (typeof cases)[number]) => {
      const ended = await work.run(...args, "--debug");
      expect(ended, args.join(" ")).toMatchObject({ code, stderr: expect.stringMatching(message) });
      expect(ended.stderr).not.toContain("hunter2");
    };
    await Promise.all(cases.map(check));
  });
});
