// Peak memory on bodies of 1 GB. Needs a build, GNU time and 3 GB of free disk: npx tsx bench/memory.ts
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { tempFolder } from "./support/cleanup.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { measure } from "./support/measure.js";
import { type Command, outputOf } from "./support/programs.js";
import { figure, hardware, markdownTable } from "./support/report.js";

const GIGABYTE = 1e9;
const MAX_BYTES = 300e6;
const NOISE = randomBytes(1e6);

function* gigabyteOf(block: Buffer): Iterable<Buffer> {
  for (let sent = 0; sent < GIGABYTE; sent += block.length) yield block;
}

async function digestOf(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}

const version = draglineVersion();
const bomb = await buffer(Readable.from(gigabyteOf(Buffer.alloc(1e6, " "))).pipe(createGzip()));
const server = createServer(({ url }, response) => {
  if (url === "/bomb") response.writeHead(200, { "content-type": "text/html", "content-encoding": "gzip" }).end(bomb);
  else if (url === "/download") {
    response.writeHead(200, { "content-type": "application/octet-stream" });
    pipeline(gigabyteOf(NOISE), response).catch(() => response.destroy());
  } else response.writeHead(404).end();
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const { path: cwd } = tempFolder("memory");
const rows: Record<string, string>[] = [];

async function record(what: string, command: Command, exitCode = 0): Promise<void> {
  const { peakBytes, cpuSeconds } = await measure(command, { cwd, timeoutSeconds: 300, goodExitCodes: [exitCode] });
  rows.push({ Case: what, "Peak, MB": figure(peakBytes / 1e6), "CPU seconds": figure(cpuSeconds, 1) });
  if (peakBytes >= MAX_BYTES) process.exitCode = 1;
}

async function refuseBomb(maxSize: string): Promise<void> {
  const [url, dir] = [`${origin}/bomb`, `bomb-${maxSize}`];
  const command = draglineCommand("crawl", url, "--max-size", maxSize, "--dir", dir);
  await record(`gzip that expands to 1 GB, refused at ${maxSize}`, command, 1);
  const { reason } = JSON.parse(await outputOf(draglineCommand("why", url, "--json", "--dir", dir), { cwd }));
  if (reason !== "too-large") throw new Error(`The gzip body ended as ${reason}.`);
}

await refuseBomb("100MB");
await refuseBomb("999MB");
const download = `${origin}/download`;
await record("1 GB download, archived", draglineCommand("crawl", download, "--max-size", "2GB", "--timeout", "240"));
await record("`show` of that download", [
  "/bin/sh",
  "-c",
  'exec "$@" > shown',
  "sh",
  ...draglineCommand("show", download),
]);
if ((await digestOf(createReadStream(join(cwd, "shown")))) !== (await digestOf(gigabyteOf(NOISE)))) {
  throw new Error("`show` did not give back what was served.");
}
console.log(`${version}, Node.js ${process.version}, ${hardware()}\n\n${markdownTable(rows)}`);
