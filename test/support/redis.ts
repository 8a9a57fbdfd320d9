import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { freePort } from "./postgres.js";

/** A throwaway Redis on loopback that saves nothing. */
export class RedisServer {
  readonly url: string;
  readonly #command: [string, ...string[]];
  #child: ChildProcess | undefined;

  static async start(program: string, password?: string): Promise<RedisServer> {
    const server = new RedisServer(program, await freePort(), password);
    await server.resume();
    return server;
  }

  private constructor(program: string, port: number, password: string | undefined) {
    this.url = `redis://127.0.0.1:${port}`;
    const lock = password ? ["--requirepass", password] : [];
    this.#command = [program, "--bind", "127.0.0.1", "--port", String(port), "--save", "", ...lock];
  }

  get pid(): number {
    return this.#child!.pid!;
  }

  async crash(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  /** It comes back empty. */
  async resume(): Promise<void> {
    const [program, ...args] = this.#command;
    const child = spawn(program, args, { cwd: tmpdir(), stdio: ["ignore", "pipe", "inherit"] });
    this.#child = child;
    await new Promise((ready, fail) => {
      child.stdout.on("data", (text) => text.includes("Ready to accept") && ready(undefined));
      child.once("exit", () => fail(new Error("Redis did not start.")));
    });
  }
}
