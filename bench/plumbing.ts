// What it would cost to use only the public parts of zlib, and a library's worker pool.
// Needs Debian's openjdk-17-doc, and `npm install --no-save piscina@4 tinypool@1`.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { builtModule } from "../src/model/package.js";
import { tempFolder } from "./support/cleanup.js";
import { DOC_SITES, requireSite } from "./support/doc-sites.js";
import { median } from "./support/measure.js";
import { figure, hardware, markdownTable } from "./support/report.js";

const ROUNDS = 9;
const folder = tempFolder("plumbing").path;

function written(name: string, content: string): string {
  writeFileSync(join(folder, name), content);
  return JSON.stringify(join(folder, name));
}

requireSite(DOC_SITES.jdk);
const bodies = readdirSync(DOC_SITES.jdk.root, { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".html"))
  .map((name) => gzipSync(readFileSync(join(DOC_SITES.jdk.root, name))).toString("base64"));
const BODIES = `const bodies = fs.readFileSync(${written("bodies", bodies.join("\n"))}, "latin1").split("\\n")
  .map((line) => Buffer.from(line, "base64"));`;

const inflating = (borrow: boolean): string => `
  const { decodeQuickly } = await import("${builtModule("content/http/content-encoding.js")}");
  for (const body of bodies) decodeQuickly(body, { declared: ["gzip"] }, Infinity, ${borrow});`;

/** As a crawl does, it keeps 24 jobs waiting at its worker. The worker only gives each body's length. */
const PASSING = `await Promise.all(Array.from({ length: 24 }, async () => {
  while (bodies.length > 0) await pool.run(new Uint8Array(bodies.pop()));
}));`;
const POOL = builtModule("threads/pool.js");
const ownWorker = written("own.mjs", `import { serveJobs } from "${POOL}"; serveJobs(async (body) => body.length);`);
const theirWorker = written("their.mjs", "export default async (body) => body.length;");
const libraryPool = (name: string): string => `
  const { default: Pool } = await import("${name}");
  const pool = new Pool({ filename: ${theirWorker}, minThreads: 1, maxThreads: 1, concurrentTasksPerWorker: 24, execArgv: [] });
  ${PASSING}`;

const SUBJECTS: [name: string, setup: string, timed: string][] = [
  ["Inflating with one reused stream", BODIES, inflating(true)],
  ["Inflating with `gunzipSync`", BODIES, inflating(false)],
  ["Our pool", BODIES, `const pool = new (await import("${POOL}")).ThreadPool(${ownWorker}); ${PASSING}`],
  ["piscina", BODIES, libraryPool("piscina")],
  ["tinypool", BODIES, libraryPool("tinypool")],
];

/** In a new process each time, over all its threads. */
function cpuMs(setup: string, timed: string): number {
  const program = `import fs from "node:fs"; ${setup}
    const before = process.cpuUsage(); ${timed}; const { user, system } = process.cpuUsage(before);
    fs.writeSync(1, String((user + system) / 1000)); process.exit();`;
  return Number(execFileSync(process.execPath, ["--input-type=module", "-e", program]));
}

const rounds = Array.from({ length: ROUNDS }, () => SUBJECTS.map(([, setup, timed]) => cpuMs(setup, timed)));
console.log(`${bodies.length} pages, on ${hardware()}\n`);
console.log(
  markdownTable(
    SUBJECTS.map(([name], at) => ({ Work: name, "CPU ms": figure(median(rounds.map((round) => round[at]!))) })),
  ),
);
