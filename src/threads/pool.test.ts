import { expect, onTestFinished, test } from "vitest";
import { StorageError } from "../model/errors.js";
import { builtModule } from "../model/package.js";
import { ThreadPool } from "./pool.js";

const WORKER = `
  import { threadId, workerData } from "node:worker_threads";
  import { StorageError } from "${builtModule("model/errors.js")}";
  import { serveJobs } from "${builtModule("threads/pool.js")}";
  serveJobs(async (job) => {
    if (job === "die") process.exit();
    if (job === "fail") throw new StorageError("no room");
    return { threadId, product: job * workerData };
  });`;

function tripler() {
  const pool = new ThreadPool(new URL(`data:text/javascript,${encodeURIComponent(WORKER)}`), 3);
  onTestFinished(() => pool.close());
  return pool;
}

test("shares jobs among its threads", async () => {
  const pool = tripler();
  pool.grow();
  pool.grow();
  const results = await Promise.all([1, 2, 3, 4].map((job) => pool.run(job)));
  expect(results.map(({ product }) => product)).toEqual([3, 6, 9, 12]);
  expect(new Set(results.map(({ threadId }) => threadId)).size).toBe(2);
});

test("a fault, or the death of its thread, costs a job and not the pool", async () => {
  const pool = tripler();
  await expect(pool.run("fail")).rejects.toThrow(StorageError);
  await expect(pool.run(() => "cannot be sent")).rejects.toThrow(/clone/);
  expect(pool.backlog).toBe(0);
  await expect(pool.run("die")).rejects.toMatchObject({ code: "ERR_WORKER_EXITED" });
  expect(await pool.run(5)).toMatchObject({ product: 15 });
});
