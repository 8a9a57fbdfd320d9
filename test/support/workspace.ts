import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { open, type Page, type Site } from "../../src/index.js";

export const COMMAND = fileURLToPath(new URL("../../dist/command/dragline.cjs", import.meta.url));

export interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

export function tempFolder(): string {
  const path = mkdtempSync(join(tmpdir(), "dragline-test-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

/** A crawl in a fresh folder, through the library. */
export async function tempSite(): Promise<Site> {
  const site = await open(join(tempFolder(), "crawl"));
  onTestFinished(() => site.close());
  return site;
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

export async function pagesOf(site: Site): Promise<Map<string, Page>> {
  return new Map((await collect(site.pages())).map((page) => [page.url, page]));
}

/** A fresh working folder in which to run the built command. Its crawl is at the default place, ./crawl. */
export class Workspace {
  readonly root = tempFolder();
  readonly dir = join(this.root, "crawl");
  env: NodeJS.ProcessEnv = {};

  start(...args: (string | number)[]): { child: ChildProcess; ended: Promise<Ended> } {
    const child = spawn(process.execPath, [COMMAND, ...args.map(String)], {
      cwd: this.root,
      env: { ...process.env, ...this.env },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    return { child, ended: new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output }))) };
  }

  run(...args: (string | number)[]): Promise<Ended> {
    return this.start(...args).ended;
  }

  /** Runs a command that must succeed. */
  async ok(...args: (string | number)[]): Promise<Ended> {
    const ended = await this.run(...args);
    expect(ended.code, ended.stderr).toBe(0);
    return ended;
  }

  async json<Row = Record<string, unknown>>(...args: (string | number)[]): Promise<Row[]> {
    const { stdout } = await this.ok(...args, "--json");
    return stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  write(name: string, content: string | Uint8Array): string {
    writeFileSync(join(this.root, name), content);
    return join(this.root, name);
  }
}
