import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { S3 as Client } from "@aws-sdk/client-s3";
import { freePort } from "./postgres.js";

const BUCKET = "crawls";
/** Each has two ports: HTTP, then gRPC. */
const PARTS = ["s3", "master", "volume", "filer"];
const START_MS = 55_000;

/** A throwaway SeaweedFS on loopback that checks signatures. `weed` is the path of that program. */
export class S3 {
  readonly root = mkdtempSync(join(tmpdir(), "dragline-s3-"));
  /** The keys, for the environment of whatever uses an address. */
  readonly env = { AWS_ACCESS_KEY_ID: "dragline-test", AWS_SECRET_ACCESS_KEY: randomBytes(20).toString("hex") };
  readonly endpoint: string;
  readonly #weed: string;
  readonly #ports: number[];
  #child: ChildProcess | undefined;

  static async start(weed: string): Promise<S3> {
    const ports = new Set<number>();
    while (ports.size < 8) ports.add(await freePort());
    const server = new S3(weed, [...ports]);
    await server.resume().catch((error) => server.remove().then(() => Promise.reject(error)));
    return server;
  }

  private constructor(weed: string, ports: number[]) {
    this.#weed = weed;
    this.#ports = ports;
    this.endpoint = `http://127.0.0.1:${ports[0]}`;
    const credentials = [{ accessKey: this.env.AWS_ACCESS_KEY_ID, secretKey: this.env.AWS_SECRET_ACCESS_KEY }];
    const identities = [{ name: "test", credentials, actions: ["Admin", "Read", "Write", "List"] }];
    writeFileSync(join(this.root, "s3.json"), JSON.stringify({ identities }));
  }

  get pid(): number {
    return this.#child!.pid!;
  }

  /** The address of a new, empty archive. */
  archive(): string {
    return `s3://${BUCKET}/${randomBytes(6).toString("hex")}?endpoint=${this.endpoint}`;
  }

  /** Kills the server. Its data stays. */
  async crash(): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  /** The server takes connections, and answers none until `resume`. */
  freeze(): void {
    this.#child?.kill("SIGSTOP");
  }

  /** Returns once a file can be written and read. After a crash, SeaweedFS takes no writes for 15 s. */
  async resume(): Promise<void> {
    if (this.#child) this.#child.kill("SIGCONT");
    else this.#spawn();
    for (const deadline = Date.now() + START_MS; !(await this.#works().catch(() => false)); await sleep(100)) {
      if (Date.now() < deadline && this.#child?.exitCode === null) continue;
      throw new Error(`SeaweedFS did not start:\n${readFileSync(join(this.root, "log"), "utf8").slice(-3000)}`);
    }
  }

  async remove(): Promise<void> {
    await this.crash();
    rmSync(this.root, { recursive: true, force: true });
    // No flag moves these.
    for (const [at, part] of PARTS.entries())
      rmSync(`/tmp/seaweedfs-${part}-grpc-${this.#ports[2 * at + 1]}.sock`, { force: true });
  }

  #spawn(): void {
    const ports = PARTS.flatMap((part, index) => [
      `-${part}.port=${this.#ports[2 * index]}`,
      `-${part}.port.grpc=${this.#ports[2 * index + 1]}`,
    ]);
    const flags = [
      "-dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -volume.max=50 -volume.minFreeSpace=0",
      "-s3 -s3.config=s3.json -s3.port.iceberg=0 -s3.localSocket=s3.sock -filer.localSocket=filer.sock",
      // A lone master otherwise waits out a long election. The timeout must exceed 1.25 heartbeats.
      "-master.raftHashicorp -master.electionTimeout=700ms -master.heartbeatInterval=500ms",
    ].flatMap((line) => line.split(" "));
    const log = openSync(join(this.root, "log"), "a");
    const options = { cwd: this.root, env: { TMPDIR: this.root, HOME: this.root } };
    this.#child = spawn(this.#weed, ["server", ...flags, ...ports], { ...options, stdio: ["ignore", log, log] });
    closeSync(log);
  }

  /** The keys of the uploads in parts that are neither completed nor aborted. */
  async uploads(): Promise<string[]> {
    const client = this.#client();
    const { Uploads = [] } = await client.listMultipartUploads({ Bucket: BUCKET }).finally(() => client.destroy());
    return Uploads.map(({ Key }) => Key!);
  }

  #client(): Client {
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = this.env;
    const credentials = { accessKeyId, secretAccessKey };
    return new Client({
      endpoint: this.endpoint,
      region: "us-east-1",
      forcePathStyle: true,
      maxAttempts: 1,
      credentials,
    });
  }

  async #works(): Promise<boolean> {
    const client = this.#client();
    const [object, options] = [{ Bucket: BUCKET, Key: "ready" }, { abortSignal: AbortSignal.timeout(9000) }];
    const text = randomBytes(2000).toString("hex");
    try {
      await client.createBucket({ Bucket: BUCKET }, options).catch(() => {});
      await client.putObject({ ...object, Body: text }, options);
      return (await (await client.getObject(object, options)).Body!.transformToString()) === text;
    } finally {
      client.destroy();
    }
  }
}

/** One of S3's errors, or `cut` for an answer that breaks off in the middle of its body. */
export type Fault = [status: number, code: string] | "cut" | undefined;

/** Stands before S3, and does to each request what `faultOf` says. Whoever starts it closes it. */
export async function faultyProxy(s3: S3) {
  const proxy = { faultOf: (_request: IncomingMessage): Fault => undefined, faults: 0 };
  const server = createServer((near, response) => {
    const fault = proxy.faultOf(near);
    if (fault) proxy.faults++;
    if (Array.isArray(fault)) {
      const xml = `<?xml version="1.0"?><Error><Code>${fault[1]}</Code><Message>Not now.</Message></Error>`;
      return void near.resume().on("end", () => response.writeHead(fault[0]).end(xml));
    }
    const far = request(s3.endpoint + near.url, { method: near.method, headers: near.headers }, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers);
      if (!fault) return void answer.pipe(response);
      answer.once("data", (bytes) => response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy()));
      answer.on("end", () => setTimeout(() => response.destroy(), 50));
    });
    near.pipe(far.on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = (): void => server.close().closeAllConnections();
  return Object.assign(proxy, { archive: s3.archive().replace(s3.endpoint, endpoint), close });
}
