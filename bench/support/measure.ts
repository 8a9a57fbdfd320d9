import { readdirSync, readFileSync } from "node:fs";
import { lstat, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { tempFolder } from "./cleanup.js";
import { type Command, findProgram, start } from "./programs.js";

export interface Measurement {
  wallSeconds: number;
  /** User and system time of all threads, and of the children that the program waited for. */
  cpuSeconds: number;
  /** The largest resident size of any one of its processes. */
  peakBytes: number;
}

export interface MeasureOptions {
  cwd: string;
  timeoutSeconds: number;
  /** Added to a bare environment. */
  env?: Record<string, string>;
  /** Exit codes that still mean a complete run. By default only 0. */
  goodExitCodes?: number[];
}

/** Runs a command under GNU time. Throws, with the end of its output, if it fails or passes the timeout. */
export async function measure(command: Command, options: MeasureOptions): Promise<Measurement> {
  const { cwd, timeoutSeconds, goodExitCodes = [0] } = options;
  const time = findProgram("/usr/bin/time", "time");
  const home = tempFolder("home");
  const report = join(home.path, "time");
  // A bare environment keeps the user's proxies, options and dot files out of the run.
  const env = { PATH: process.env.PATH, HOME: home.path, TMPDIR: home.path, LANG: "C.UTF-8", ...options.env };
  try {
    const timed: Command = [time, "--quiet", "--output", report, "--format", "%e %U %S %M", ...command];
    const { exitCode, timedOut, output } = await start(timed, { cwd, env, timeoutSeconds }).ended;
    if (timedOut) throw new Error(`timed out after ${timeoutSeconds} s`);
    if (exitCode === null || !goodExitCodes.includes(exitCode)) throw new Error(`exit code ${exitCode}\n${output}`);
    const [wall, user, system, peakKiB] = (await readFile(report, "utf8")).split(" ").map(Number);
    return { wallSeconds: wall!, cpuSeconds: user! + system!, peakBytes: peakKiB! * 1024 };
  } finally {
    await home.remove();
  }
}

/** The disk space that the files under a folder take, in whole blocks. */
export async function diskBytes(folder: string): Promise<number> {
  let total = 0;
  for (const name of await readdir(folder, { recursive: true })) {
    total += (await lstat(join(folder, name))).blocks * 512;
  }
  return total;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

const TICKS_PER_SECOND = 100;

/** Of a process and its children, living or ended. */
export function cpuSecondsOf(pid: number): number {
  let ticks = 0;
  for (const name of readdirSync("/proc").filter((each) => /^\d+$/.test(each))) {
    try {
      const fields = readFileSync(`/proc/${name}/stat`, "utf8").split(") ")[1]!.split(" ").map(Number);
      if (Number(name) === pid || fields[1] === pid) ticks += fields.slice(11, 15).reduce((sum, each) => sum + each);
    } catch {
      // It has ended since the listing, and its parent now has its time.
    }
  }
  return ticks / TICKS_PER_SECOND;
}
