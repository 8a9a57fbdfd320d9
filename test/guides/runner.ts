import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { serve, type Web } from "../support/web.js";
import { COMMAND, tempFolder } from "../support/workspace.js";

export const GUIDES = fileURLToPath(new URL("../../docs/guides", import.meta.url));

export interface Setting {
  /** The guide's origins, such as `https://example.com`, and the servers that play them. */
  sites?: Record<string, Pick<Web, "origin">>;
  /** Other text of the guide, and what stands for it in the test: a database URL, a port. */
  swap?: Record<string, string>;
  env?: NodeJS.ProcessEnv;
}

export interface Running {
  /** Waits until the command has printed what the guide shows. */
  shown(): Promise<void>;
  /** What it has printed so far, on both streams, in the guide's terms. */
  output(): string;
  /** Signals the command and its children. */
  kill(signal?: NodeJS.Signals): void;
  ended: Promise<number | null>;
}

interface Step {
  command: string;
  shown: string;
}

/** Dates, times of day, durations and rates, which differ from run to run. */
const VARYING =
  /\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]*\d)?Z?)?|\d[\d,.]*(?: ?\w+)?\/s\b|(?:\d+ ?(?:h|min|m) )*\d[\d.]* ?(?:ms|s)\b/g;

/** A command that takes over five seconds prints its progress, which no guide shows. */
const PROGRESS =
  /^(?:.* fetched · |(?:Listing pages|Indexing|Gathering anchor text|Ranking pages)(?:…| █| ░)|[A-Z][a-z ]+: \d+%$).*\n/gm;

/** Columns are as wide as their URLs, so spaces are not counted. */
function normalize(text: string): string {
  return text
    .replace(VARYING, "<time>")
    .replace(/[ \t\r]+/g, " ")
    .replace(/^ | $/gm, "")
    .trim();
}

/** `…` matches anything within its line. On a line of its own, it matches any number of lines. */
export function matches(shown: string, printed: string): boolean {
  const lines = normalize(shown)
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .split("\n")
    .map((line) => (line === "…" ? "(?:.*\n)*" : `${line.replaceAll("…", ".*")}\n`));
  return new RegExp(`^${lines.join("")}$`).test(`${normalize(printed)}\n`);
}

function swapAll(text: string, pairs: string[][]): string {
  return pairs
    .toSorted(([a], [b]) => b!.length - a!.length)
    .reduce((all, [from, to]) => all.replaceAll(from!, to!), text);
}

function stepsOf(block: string): Step[] {
  return block
    .split(/^\$ /m)
    .slice(1)
    .map((step) => {
      const [command] = /^(?:.*\\\n)*.*/.exec(step)!;
      return { command, shown: step.slice(command.length + 1) };
    });
}

/** A reader who follows a guide: runs the commands of its `console` blocks in order, in a folder of their own. */
export class Reader {
  readonly root = tempFolder();
  private readonly steps: Step[];
  private readonly blocks: { language: string; text: string }[];
  private readonly pairs: string[][];
  private readonly env: NodeJS.ProcessEnv;
  /** Each command has its own shell, so the guide's `export` lines are said again. */
  private exports = "";

  constructor(markdown: string, { sites = {}, swap = {}, env }: Setting) {
    const blocks = [...markdown.matchAll(/^```(\w*).*\n([\s\S]*?)^```$/gm)].map(([, language, text]) => ({
      language: language!,
      text: text!,
    }));
    this.steps = blocks.flatMap(({ language, text }) => (language === "console" ? stepsOf(text) : []));
    this.blocks = blocks.filter(({ language }) => language !== "console");
    this.pairs = Object.entries(swap).concat(
      Object.entries(sites).flatMap(([shown, { origin }]): [string, string][] => [
        [shown, origin],
        [new URL(shown).host, new URL(origin).host],
      ]),
    );
    const bin = tempFolder();
    writeFileSync(join(bin, "dragline"), `#!/bin/sh\nexec "${process.execPath}" "${COMMAND}" "$@"\n`, { mode: 0o755 });
    this.env = { ...process.env, NO_COLOR: "1", ...env, PATH: bin + delimiter + (env?.PATH ?? process.env.PATH) };
  }

  /** Starts the next command, which must contain `text`, and leaves it running. */
  start(text: string): Running {
    expect(this.steps[0]?.command, "the guide's next command").toContain(text);
    const { command, shown } = this.steps.shift()!;
    const running = this.shell(command.replace(/\s+&$/, ""));
    if (command.startsWith("export ")) this.exports += `${command}\n`;
    const check = (): void => {
      if (!matches(shown, running.output())) expect(running.output(), `$ ${command}`).toBe(shown);
    };
    return { ...running, shown: () => (running.isOver() ? Promise.resolve().then(check) : vi.waitFor(check, 30_000)) };
  }

  /** Runs the next command, which must contain `text`, print what the guide shows, and exit with `code`. */
  async run(text: string, code = 0): Promise<string> {
    const running = this.start(text);
    const ended = await running.ended;
    await running.shown();
    expect(ended, running.output()).toBe(code);
    return running.output();
  }

  /** Runs the commands before the next that contains `text`, or all that are left. Each must succeed. */
  async runUntil(text?: string): Promise<void> {
    while (this.steps[0] && !(text && this.steps[0].command.includes(text))) await this.run("");
  }

  /** Takes the next block in a language, such as a file to write or a program to run, in the test's terms. */
  block(language: string): string {
    const at = this.blocks.findIndex((block) => block.language === language);
    if (at < 0) throw new Error(`The guide has no more ${language} blocks.`);
    return swapAll(this.blocks.splice(at, 1)[0]!.text, this.pairs);
  }

  /** Runs a command that the guide gives without its output, such as a flag in its prose. */
  async also(command: string, code = 0): Promise<string> {
    const running = this.shell(command);
    expect(await running.ended, running.output()).toBe(code);
    return running.output();
  }

  read(name: string): string {
    return readFileSync(join(this.root, name), "utf8");
  }

  write(name: string, content: string | Uint8Array): void {
    writeFileSync(join(this.root, name), content);
  }

  /** The guide's commands that have not been run. */
  left(): string[] {
    const others = this.blocks.flatMap(({ text }) => text.match(/\bdragline [a-z].*/g) ?? []);
    return [...this.steps.map(({ command }) => command), ...others];
  }

  private shell(command: string): Omit<Running, "shown"> & { isOver(): boolean } {
    const script = `exec 2>&1\n${swapAll(this.exports + command, this.pairs)}`;
    const child = spawn("bash", ["-o", "pipefail", "-c", script], {
      cwd: this.root,
      env: this.env,
      stdio: ["ignore", "pipe", "inherit"],
      // A process group of its own, so that a signal reaches a whole pipeline.
      detached: true,
    });
    let printed = "";
    let over = false;
    child.stdout.setEncoding("utf8").on("data", (text) => {
      printed += text;
    });
    const ended = new Promise<number | null>((resolve) => child.on("close", resolve)).finally(() => {
      over = true;
    });
    const kill = (signal: NodeJS.Signals = "SIGTERM"): void => {
      try {
        if (!over) process.kill(-child.pid!, signal);
      } catch {
        // It has just ended by itself.
      }
    };
    onTestFinished(() => kill("SIGKILL"));
    const back = this.pairs.map((pair) => pair.toReversed());
    return { ended, kill, isOver: () => over, output: () => swapAll(printed.replace(PROGRESS, ""), back) };
  }
}

/** Follows docs/guides/NAME.md. The test fails if it leaves a command out. No request gets off loopback. */
export async function follow(name: string, setting: Setting = {}): Promise<Reader> {
  // Every request for another host comes to this proxy, which forwards none.
  const proxy = await serve({});
  const env = { HTTP_PROXY: proxy.origin, HTTPS_PROXY: proxy.origin, NO_PROXY: "127.0.0.1,localhost", ...setting.env };
  const reader = new Reader(readFileSync(join(GUIDES, `${name}.md`), "utf8"), { ...setting, env });
  onTestFinished(({ task }) => {
    if (task.result?.state === "fail") return;
    expect(
      proxy.requests.map(({ path }) => path),
      "requests for other hosts",
    ).toEqual([]);
    expect(reader.left(), "commands that no test runs").toEqual([]);
  });
  return reader;
}
