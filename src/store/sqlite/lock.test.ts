import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempFolder } from "../../../test/support/workspace.js";
import { builtModule } from "../../model/package.js";
import { tryLock } from "./lock.js";

function isFree(file) {
  const lock = tryLock(file);
  lock?.release();
  return lock !== undefined;
}

test("has one holder until it is released", () => {
  const file = join(tempFolder(), "lock");
  const lock = tryLock(file);
  expect([isFree(file), isFree(file)]).toEqual([false, false]);
  lock.release();
  expect(isFree(file)).toBe(true);
});

test("frees itself when its process is killed", async () => {
  const file = join(tempFolder(), "lock");
  const script = `
    const { tryLock } = await import(${JSON.stringify(builtModule("store/sqlite/lock.js"))});
    globalThis.lock = tryLock(process.argv[1]);
    console.log("locked");
    process.stdin.resume();`;
  const holder = spawn(process.execPath, ["--input-type=module", "-e", script, file]);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  expect(isFree(file)).toBe(false);
  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(isFree(file)).toBe(true);
});
