import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../../../test/support/workspace.js";
import { withSpool } from "./spool.js";

test("removes the spools of this machine's dead workers, and no others", async () => {
  const temporary = tempFolder();
  vi.stubEnv("TMPDIR", temporary);
  onTestFinished(() => void vi.unstubAllEnvs());
  const leave = (machine: string, pid: number) => {
    const name = `dragline-spool-${machine}-${pid}-abc123`;
    mkdirSync(join(temporary, name, "spool"), { recursive: true });
    utimesSync(join(temporary, name), 1, 1);
    return name;
  };
  const dead = spawnSync(process.execPath, ["--version"]).pid;
  for (const pid of [dead, process.pid]) leave(hostname(), pid);
  const kept = [leave(hostname(), process.ppid), leave("another-machine", dead)];

  await withSpool((first) => withSpool(async () => expect(existsSync(dirname(first))).toBe(true)));
  expect(readdirSync(temporary).sort()).toEqual(kept.sort());
});
