import { type SpawnOptions, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { atExit } from "./cleanup.js";

export type Command = [program: string, ...args: string[]];

export interface Ending {
  /** Null if a signal ended the program. */
  exitCode: number | null;
  timedOut: boolean;
  /** The last few kilobytes of stdout and stderr together. */
  output: string;
}

export interface Started {
  pid: number;
  ended: Promise<Ending>;
  stop(): Promise<Ending>;
}

export type RunOptions = Pick<SpawnOptions, "cwd" | "env"> & { timeoutSeconds?: number };

const KEPT_OUTPUT = 4000;

export function missingPackage(what: string, debianPackage: string): Error {
  return new Error(`${what} is missing. On Debian: apt-get install ${debianPackage}`);
}

/** The path of a program, or an error that names the Debian package that has it. */
export function findProgram(name: string, debianPackage: string): string {
  // Debian leaves /usr/sbin, where nginx is, off an ordinary user's PATH.
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  const candidates = isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name));
  const found = candidates.find((path) => existsSync(path));
  if (!found) throw missingPackage(name, debianPackage);
  return found;
}

/** Starts a program in a process group of its own, so that one id ends it together with its children. */
export function start([program, ...args]: Command, { timeoutSeconds, ...options }: RunOptions = {}): Started {
  const child = spawn(program, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let timedOut = false;
  let running = child.pid !== undefined;

  const kill = (): void => {
    try {
      if (running) process.kill(-child.pid!, "SIGKILL");
    } catch {
      // The group ended by itself a moment ago.
    }
  };
  const cancelKill = atExit(kill);
  const expire = (): void => {
    timedOut = true;
    kill();
  };
  const timer = timeoutSeconds === undefined ? undefined : setTimeout(expire, timeoutSeconds * 1000);
  const keep = (piece: Buffer | Error): void => {
    output = `${output}${piece}`.slice(-KEPT_OUTPUT);
  };
  child.stdout.on("data", keep);
  child.stderr.on("data", keep);
  child.on("error", keep);

  const ended = new Promise<Ending>((resolve) => {
    child.on("close", (exitCode) => {
      running = false;
      clearTimeout(timer);
      cancelKill();
      resolve({ exitCode, timedOut, output: output.trim() });
    });
  });
  return {
    pid: child.pid!,
    ended,
    stop: () => {
      kill();
      return ended;
    },
  };
}

/** What a program prints. Throws if it fails or takes too long: a minute, unless told otherwise. */
export async function outputOf(command: Command, options: RunOptions = {}): Promise<string> {
  const { exitCode, timedOut, output } = await start(command, { timeoutSeconds: 60, ...options }).ended;
  if (exitCode !== 0) throw new Error(`${command.join(" ")} ${timedOut ? "timed out" : "failed"}\n${output}`);
  return output;
}
