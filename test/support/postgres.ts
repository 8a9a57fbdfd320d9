import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A throwaway PostgreSQL on loopback. `initdb` is the path of that program. */
export class Postgres {
  readonly root = mkdtempSync(join(tmpdir(), "dragline-postgres-"));
  readonly #programs: string;
  readonly #port: number;

  static async start(initdb: string): Promise<Postgres> {
    const server = new Postgres(dirname(initdb), await freePort());
    chmodSync(server.root, 0o777);
    await server.#run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync");
    await server.resume();
    return server;
  }

  private constructor(programs: string, port: number) {
    this.#programs = programs;
    this.#port = port;
  }

  /** The address of a new, empty database. */
  async database(): Promise<string> {
    const name = `test_${randomBytes(6).toString("hex")}`;
    const server = `postgres://postgres@127.0.0.1:${this.#port}`;
    const client = new pg.Client(`${server}/postgres`);
    await client.connect();
    await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
    return `${server}/${name}`;
  }

  async crash(): Promise<void> {
    await this.#run("pg_ctl", "stop", "-m", "immediate");
  }

  async resume(): Promise<void> {
    const options = `-p ${this.#port} -h 127.0.0.1 -k ${this.root}`;
    await this.#run("pg_ctl", "start", "-w", "-l", join(this.root, "log"), "-o", options);
  }

  async remove(): Promise<void> {
    await this.crash().catch(() => {});
    rmSync(this.root, { recursive: true, force: true });
  }

  /** PostgreSQL refuses to run as root. */
  async #run(name: string, ...args: string[]): Promise<void> {
    const asUser = process.getuid?.() === 0 ? ["runuser", "-u", "postgres", "--"] : [];
    const [file, ...rest] = [...asUser, join(this.#programs, name), "-D", join(this.root, "data"), ...args];
    await promisify(execFile)(file!, rest, { cwd: this.root });
  }
}
