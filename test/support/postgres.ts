import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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
  readonly #poolers: ChildProcess[] = [];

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

  get pid(): number {
    return Number.parseInt(readFileSync(join(this.root, "data/postmaster.pid"), "utf8"), 10);
  }

  /** The address of a new, empty database. */
  async database(options = ""): Promise<string> {
    const name = `test_${randomBytes(6).toString("hex")}`;
    const server = `postgres://postgres@127.0.0.1:${this.#port}`;
    const client = new pg.Client(`${server}/postgres`);
    await client.connect();
    await client.query(`CREATE DATABASE ${name} ${options}`).finally(() => client.end());
    return `${server}/${name}`;
  }

  /** Starts PgBouncer, with its defaults but for `settings`. Returns the address of a database through it. */
  async pooler(pgbouncer: string, address: string, ...settings: string[]): Promise<string> {
    const port = await freePort();
    const [file, users] = [join(this.root, `${port}.ini`), join(this.root, "users")];
    const own = ["listen_addr = 127.0.0.1", `listen_port = ${port}`, "unix_socket_dir =", `auth_file = ${users}`];
    const databases = `[databases]\n${new URL(address).pathname.slice(1)} = host=127.0.0.1 port=${this.#port}`;
    writeFileSync(users, '"postgres" "word"\n');
    writeFileSync(file, [databases, "[pgbouncer]", ...own, ...settings, ""].join("\n"));
    const asUser = process.getuid?.() === 0 ? ["--user", "postgres"] : [];
    const child = spawn(pgbouncer, [...asUser, file], { stdio: ["ignore", "ignore", "pipe"] });
    this.#poolers.push(child);
    await new Promise((ready, fail) => {
      child.stderr.on("data", (text) => text.includes("process up") && ready(undefined));
      child.once("exit", () => fail(new Error("PgBouncer did not start.")));
    });
    return address.replace(`@127.0.0.1:${this.#port}`, `:word@127.0.0.1:${port}`);
  }

  /** Restarts it with more settings, and these lines as its pg_hba.conf. */
  async configure(settings: string[], access: string[]): Promise<void> {
    await this.crash();
    appendFileSync(join(this.root, "data/postgresql.conf"), `${settings.join("\n")}\n`);
    writeFileSync(join(this.root, "data/pg_hba.conf"), `${access.join("\n")}\n`);
    await this.resume();
  }

  async crash(): Promise<void> {
    await this.#run("pg_ctl", "stop", "-m", "immediate");
  }

  async resume(): Promise<void> {
    const options = `-p ${this.#port} -h 127.0.0.1 -k ${this.root}`;
    await this.#run("pg_ctl", "start", "-w", "-l", join(this.root, "log"), "-o", options);
  }

  async remove(): Promise<void> {
    for (const pooler of this.#poolers) pooler.kill("SIGKILL");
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
