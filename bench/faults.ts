// Kills crawl, recrawl, index and prune at random moments, and fills their disk. Then damages the database and the
// archive, and takes the sites down. Needs Linux and unshare.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statfsSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { open } from "../src/index.js";
import { sha256 } from "../src/warc/records.js";
import { html, randomFor, tree } from "../test/support/pages.js";
import { tempFolder } from "./support/cleanup.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { GeneratedWeb } from "./support/generated-web.js";
import { outputOf, start } from "./support/programs.js";
import { figure, markdownTable } from "./support/report.js";

const { values } = parseArgs({
  options: {
    kills: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
    damages: { type: "string", default: "5" },
    disk: { type: "string" },
  },
});
const [HOSTS, PAGES_PER_HOST, FILLS_EACH, DISK_MB] = [10, 150, 5, 128];
const PHASES = ["crawl", "recrawl", "index", "prune"] as const;
type Phase = (typeof PHASES)[number];

/** Ends a phase's command early, and says whether it did. `usualMs` is how long the command takes. */
type Mishap = (command: string[], usualMs: number, look: () => Promise<void>) => Promise<boolean>;

const version = draglineVersion();
const random = randomFor(values.seed);
const web = await GeneratedWeb.start({ hosts: HOSTS, pagesPerHost: PAGES_PER_HOST, latencyMs: 0, words: 300 });
const root = values.disk ?? tempFolder("faults").path;
const dir = join(root, "crawl");
const problems: string[] = [];

/** The time of each page's current visit, or Infinity if it has been pruned. */
async function committed(): Promise<Map<string, number>> {
  const site = await open(dir);
  const pages = new Map<string, number>();
  for await (const { url, state, fetchedAt } of site.pages())
    if (state === "fetched" || state === "retired")
      pages.set(url, state === "retired" ? Infinity : Date.parse(fetchedAt!));
  await site.close();
  return pages;
}

async function inspect(what: string, before: ReadonlyMap<string, number>): Promise<void> {
  const site = await open(dir);
  const complain = (problem: string): number => problems.push(`${what}: ${problem}`);
  try {
    if (!(await site.status()).lastRun && before.size === 0) return;
    for (const { message } of (await site.verify()).faults) complain(message);
    const after = await committed();
    for (const [url, at] of before) if (!(after.get(url)! >= at)) complain(`${url} was committed, and is lost`);
    // The next writer cuts off what was never committed. After that, the files must be valid to their last byte.
    await site.crawl(web.seeds, { signal: AbortSignal.abort() });
    const { bytes, faultCount } = await site.verify();
    const onDisk = readdirSync(join(dir, "warc")).reduce(
      (sum, name) => sum + statSync(join(dir, "warc", name)).size,
      0,
    );
    if (onDisk !== bytes || faultCount > 0) complain(`${onDisk} bytes are on disk, and ${bytes} are valid`);
  } catch (error) {
    complain(String(error));
  } finally {
    await site.close();
  }
}

async function commandOf(phase: Phase): Promise<string[]> {
  if (phase === "crawl") return ["crawl", ...web.seeds, "--scope", "host", "--no-external"];
  if (phase === "index") return ["index", "--rebuild"];
  if (phase === "recrawl") web.edition++;
  const pages = [...(await committed()).values()].filter(Number.isFinite).length;
  return phase === "recrawl" ? ["recrawl", "--all"] : ["prune", "--keep", `${pages - 40}`, "--keep-versions", "1"];
}

/** Takes one crawl after another through the phases, until each phase has had its mishaps. */
async function afflict(name: string, mishapsEach: number, mishap: Mishap): Promise<void> {
  const counts = { crawl: 0, recrawl: 0, index: 0, prune: 0 };
  const usualMs = new Map<Phase, number>();
  for (let cycle = 0; PHASES.some((phase) => counts[phase] < mishapsEach); cycle++) {
    if (cycle > 10 * mishapsEach) throw new Error(`Too few commands met with ${name}: ${JSON.stringify(counts)}`);
    rmSync(dir, { recursive: true, force: true });
    for (const phase of PHASES) {
      for (let tries = 0; usualMs.has(phase) && tries < 5 && counts[phase] < mishapsEach; tries++) {
        let before = await committed();
        const look = async (): Promise<void> => {
          before = await committed();
        };
        if (!(await mishap([...(await commandOf(phase)), "--dir", dir], usualMs.get(phase)!, look))) break;
        await inspect(`${name} ${++counts[phase]} in ${phase}`, before);
      }
      const [command, startedAt] = [await commandOf(phase), Date.now()];
      await outputOf(draglineCommand(...command, "--dir", dir));
      if (!usualMs.has(phase)) usualMs.set(phase, Date.now() - startedAt);
      if ((await committed()).size !== HOSTS * PAGES_PER_HOST) problems.push(`${phase} ended with pages missing`);
      const found = phase === "index" && (await outputOf(draglineCommand("index", "--json", "--dir", dir)));
      if (found && JSON.parse(found).documents !== HOSTS * PAGES_PER_HOST) problems.push(`the index holds ${found}`);
    }
  }
  const row = Object.fromEntries(PHASES.map((phase) => [phase, figure(counts[phase])]));
  console.log(`${markdownTable([{ Fault: name, ...row, Problems: figure(problems.length) }])}\n`);
}

const kill: Mishap = async (command, usualMs, look) => {
  const { ended, stop } = start(draglineCommand(...command));
  await Promise.race([ended, sleep(usualMs * random())]);
  await look();
  await sleep(50 * random());
  return (await stop()).exitCode === null;
};

const fillDisk: Mishap = async (command) => {
  const ballast = join(root, "ballast");
  const { bavail, bsize } = statfsSync(root);
  writeFileSync(ballast, Buffer.alloc(Math.max(0, bavail * bsize - Math.floor(2 ** (12 + 10 * random())))));
  const { exitCode, output } = await start(draglineCommand(...command), { timeoutSeconds: 60 }).ended;
  rmSync(ballast);
  if (exitCode !== 0 && (exitCode !== 1 || !/disk.* full/.test(output))) problems.push(`${command[0]} said: ${output}`);
  return exitCode !== 0;
};

const dragline = (...command: string[]) => start(draglineCommand(...command, "--dir", dir)).ended;

async function expectExit(what: string, code: number, ...command: string[]): Promise<void> {
  const { exitCode, output } = await dragline(...command);
  if (exitCode !== code) problems.push(`${what}: ${command[0]} exited ${exitCode}, and said: ${output}`);
}

/** The digest of each fetched page's body. */
async function bodies(): Promise<Map<string, string>> {
  const site = await open(dir);
  const digests = new Map<string, string>();
  for await (const { url } of site.pages({ state: "fetched" })) digests.set(url, sha256(await site.show(url)));
  await site.close();
  return digests;
}

async function expectBodies(what: string, wanted: ReadonlyMap<string, string>): Promise<void> {
  const found = await bodies();
  const wrong = [...wanted].filter(([url, digest]) => found.get(url) !== digest).length;
  if (wrong > 0) problems.push(`${what}: ${wrong} pages are lost or replaced`);
}

function scribbleOn(file: string): void {
  const bytes = readFileSync(file);
  const at = Math.floor(0.9 * bytes.length * random());
  writeFileSync(file, bytes.fill("scribble", at, at + Math.ceil(bytes.length / 20)));
}

/** A site of its own shows one notice on every URL during a recrawl, and is back for the next. */
async function outage(what: string): Promise<void> {
  let isDown = false;
  const pages = tree(PAGES_PER_HOST);
  const server = createServer(({ url }, response) => {
    const body = isDown ? html("Maintenance", "<h1>Maintenance</h1><p>We will be back shortly.</p>") : pages(url!);
    response.writeHead(body ? 200 : 404, { "content-type": "text/html" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  rmSync(dir, { recursive: true });
  await expectExit(what, 0, "crawl", `http://127.0.0.1:${(server.address() as AddressInfo).port}/n/0`, "--no-external");
  const wanted = await bodies();
  for (isDown of [true, false]) {
    await expectExit(what, isDown ? 1 : 0, "recrawl", "--all");
    await expectBodies(what, wanted);
  }
  server.close();
}

/** Gives copies of a crawl of two runs to each kind of damage, and then to an outage. */
async function damage(times: number): Promise<void> {
  const [older, whole] = [join(root, "older.db"), join(root, "whole")];
  const database = join(dir, "crawl.db");
  const anyWarc = (): string => join(dir, "warc", `dragline-0000${random() < 0.5 ? 1 : 2}.warc.gz`);
  rmSync(dir, { recursive: true, force: true });
  await expectExit("the first run", 0, ...(await commandOf("crawl")));
  cpSync(database, older);
  await expectExit("the second run", 0, ...(await commandOf("recrawl")));
  cpSync(dir, whole, { recursive: true });
  const wanted = await bodies();

  const repairing = (harm: () => void, losesPages: boolean) => async (what: string) => {
    harm();
    web.takeTraffic();
    await expectExit(what, 1, "verify");
    await expectExit(what, 0, "repair");
    await expectExit(what, 0, "verify");
    if (web.takeTraffic().requests > 0) problems.push(`${what}: the repair made requests`);
    if (losesPages) await expectExit(what, 0, "crawl");
    await expectBodies(what, wanted);
  };
  const cut = (file: string): void => truncateSync(file, Math.floor(statSync(file).size * random()));
  const faults: [name: string, times: number, trial: (what: string) => Promise<void>][] = [
    ["a missing database", 1, repairing(() => rmSync(database), false)],
    ["an older database", 1, repairing(() => cpSync(older, database), false)],
    ["a damaged database", times, repairing(() => scribbleOn(database), false)],
    ["a cut WARC file", times, repairing(() => cut(anyWarc()), true)],
    ["a damaged WARC file", times, repairing(() => scribbleOn(anyWarc()), true)],
    ["an outage", 1, outage],
  ];
  const rows = [];
  for (const [name, count, trial] of faults) {
    const before = problems.length;
    for (let turn = 1; turn <= count; turn++) {
      rmSync(dir, { recursive: true });
      cpSync(whole, dir, { recursive: true });
      await trial(`${name} ${turn}`).catch((error) => problems.push(`${name} ${turn}: ${error}`));
    }
    rows.push({ Fault: name, Times: figure(count), Problems: figure(problems.length - before) });
  }
  console.log(`${markdownTable(rows)}\n`);
}

if (values.disk) {
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_MB}m`, "tmpfs", root]);
  await afflict("a full disk", FILLS_EACH, fillDisk);
} else {
  console.log(`${version}, seed ${values.seed}, ${figure(HOSTS * PAGES_PER_HOST)} pages\n`);
  await afflict("kill -9", Math.ceil(Number(values.kills) / PHASES.length), kill);
  await damage(Number(values.damages));
  // A mount in a namespace of its own needs no root, and ends with its process.
  mkdirSync(join(root, "disk"));
  const self = [
    process.execPath,
    ...process.execArgv,
    process.argv[1]!,
    "--seed",
    values.seed,
    "--disk",
    join(root, "disk"),
  ];
  if (spawnSync("unshare", ["--map-root-user", "--mount", ...self], { stdio: "inherit" }).status !== 0)
    process.exitCode = 1;
}
for (const problem of problems.slice(0, 20)) console.log(problem);
if (problems.length > 0) process.exitCode = 1;
