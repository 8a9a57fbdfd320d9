import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { tempFolder } from "../../../test/support/workspace.js";
import { JOB_LIMITS, type Work } from "./job.js";
import { Jobs } from "./jobs.js";
import { BatchRequest } from "./schemas.js";

/** Each URL gives a document of 100 bytes, with its comma, or if it is bad an error. */
const work: Work = async ({ request }, { onNote }) => {
  for (const url of (request as BatchRequest).urls)
    await onNote(
      url.startsWith("bad") ? { error: { url, code: "X", error: "x" } } : { url, json: `"${"x".repeat(97)}"` },
    );
  return undefined;
};

function within(limits: Partial<typeof JOB_LIMITS>) {
  const [usual, home] = [{ ...JOB_LIMITS }, tempFolder()];
  Object.assign(JOB_LIMITS, limits);
  const jobs = new Jobs(home, work, expect.unreachable);
  onTestFinished(() => jobs.close().then(() => void Object.assign(JOB_LIMITS, usual)));
  async function run(...urls: string[]) {
    const job = await jobs.add(BatchRequest.parse({ urls }), undefined);
    await expect.poll(() => job.isUnfinished, { timeout: 20_000 }).toBe(false);
    return job;
  }
  return { home, jobs, run };
}

test("a job that outgrows its room fails, and keeps the pages that fit", async () => {
  const job = await within({ bytes: 250 }).run("a", "b", "c", "d");
  expect(job.record).toMatchObject({ status: "failed", bytes: 200, error: expect.stringContaining("fewer pages") });
  expect([...(await job.results()).pages.keys()]).toEqual(["a", "b"]);
});

test.each([{ kept: 2 }, { keptBytes: 250 }])("beyond %j, the job that ended first makes room", async (limits) => {
  const { home, jobs, run } = within(limits);
  const ids = [await run("a"), await run("b"), await run("c"), await run("d")].map(({ id }) => id);
  expect(await Promise.all(ids.map(async (id) => (await jobs.find(id))?.id))).toEqual([undefined, ...ids.slice(1)]);
  await expect.poll(() => readdirSync(home).sort(), { timeout: 20_000 }).toEqual([...ids.slice(1), "jobs.lock"].sort());
});

test("a job says when it has more errors than it lists", async () => {
  const job = await within({ errors: 2 }).run("a", "bad1", "bad2", "bad3");
  expect([job.record.warning, (await job.results()).errors.size]).toEqual(["Only the first 2 errors are listed.", 2]);
});
