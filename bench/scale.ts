// A million pages, and thousands of slow hosts, on a generated web. Needs Linux, GNU time and 20 GB of free disk.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { tempFolder } from "./support/cleanup.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { GeneratedWeb } from "./support/generated-web.js";
import { diskBytes, type Measurement, measure } from "./support/measure.js";
import { outputOf } from "./support/programs.js";
import { figure, hardware, judge, markdownTable, megabytes } from "./support/report.js";

const { values } = parseArgs({
  options: {
    sizes: { type: "string", default: "100000,1000000" },
    parts: { type: "string", default: "pages,derived,hosts" },
  },
});
const parts = values.parts.split(",");
const [MAX_GROWTH, MAX_BYTES, MIN_SHARE] = [1.3, 500e6, 0.8];
const HOURS = 4;

function withSeeds(web: GeneratedWeb): ReturnType<typeof tempFolder> {
  const folder = tempFolder("scale");
  writeFileSync(join(folder.path, "seeds.txt"), web.seeds.join("\n"));
  return folder;
}

const CRAWL = ["crawl", "--seeds", "seeds.txt", "--scope", "host", "--no-external", "--quiet"];

/** Each page links to ten that are new, so ten times as many URLs are known as fetched. */
async function manyPages(): Promise<void> {
  const links = { own: 10, foreign: 3 };
  const web = await GeneratedWeb.start({ hosts: 100, pagesPerHost: 1e7, latencyMs: 0, links, words: 300 });
  const rows: Record<string, string>[] = [];
  const crawls: (Measurement & { pages: number; serverSeconds: number })[] = [];
  let mostBytes = 0;
  for (const pages of values.sizes.split(",").map(Number)) {
    const { path: cwd, remove } = withSeeds(web);
    const step = async (name: string, ...args: string[]): Promise<Measurement> => {
      const result = await measure(draglineCommand(...args), { cwd, timeoutSeconds: HOURS * 3600 });
      const { wallSeconds, cpuSeconds, peakBytes } = result;
      const row = {
        Pages: figure(pages),
        Step: name,
        "Wall s": figure(wallSeconds, 2),
        "CPU s": figure(cpuSeconds, 2),
      };
      mostBytes = Math.max(mostBytes, peakBytes);
      rows.push({ ...row, "Peak MB": megabytes(peakBytes), "Disk MB": megabytes(await diskBytes(cwd)) });
      console.error(Object.values(rows.at(-1)!).join("  "));
      return result;
    };
    const before = process.cpuUsage();
    const crawl = await step("crawl", ...CRAWL, "--max-pages", `${pages}`);
    const { user, system } = process.cpuUsage(before);
    crawls.push({ ...crawl, pages, serverSeconds: (user + system) / 1e6 });
    console.error(`The server took ${figure(crawls.at(-1)!.serverSeconds, 2)} CPU-seconds.`);
    const { fetched, queued } = JSON.parse(await outputOf(draglineCommand("status", "--json"), { cwd }));
    judge(
      fetched === pages && queued >= 8.9 * pages,
      `${figure(fetched)} URLs fetched, ${figure(fetched + queued)} known`,
    );
    await step("resume, for 100 more", "crawl", "--quiet", "--max-pages", `${pages + 100}`);
    await step("status", "status");
    await step("why", "why", web.url(50, 500));
    if (parts.includes("derived")) {
      await step("index and PageRank", "index", "--quiet");
      await step("search", "search", "page 50-500");
      for (const kind of ["jsonl", "graph", "wacz"]) await step(`export ${kind}`, "export", kind, "--out", "/dev/null");
    }
    await remove();
  }
  web.close();
  console.log(`\n${markdownTable(rows)}\n`);
  const [small, large] = [crawls[0]!, crawls.at(-1)!];
  const growth = large.cpuSeconds / large.pages / (small.cpuSeconds / small.pages);
  judge(
    growth <= MAX_GROWTH,
    `a page of the larger crawl costs ${figure(growth, 2)} times the CPU (at most ${MAX_GROWTH})`,
  );
  // The server does the same work for every page, so it shows how the machine's speed has drifted in between.
  const drift = large.serverSeconds / large.pages / (small.serverSeconds / small.pages);
  console.log(`It costs the server ${figure(drift, 2)} times as much, which leaves ${figure(growth / drift, 2)}.`);
  judge(mostBytes < MAX_BYTES, `no step takes more than ${figure(mostBytes / 1e6)} MB (under ${MAX_BYTES / 1e6})`);
}

async function manyHosts(): Promise<void> {
  const [hosts, latencyMs, delayMs, concurrency, warmSeconds, seconds] = [5000, 200, 1000, 256, 60, 120];
  const web = await GeneratedWeb.start({ hosts, pagesPerHost: 1e6, latencyMs, faultyEvery: 10, words: 300 });
  const { path: cwd } = withSeeds(web);
  const crawl = draglineCommand(...CRAWL, "--delay", `${delayMs}`, "--max-time", `${warmSeconds + seconds + 5}`);
  const running = measure(["/bin/sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", ...crawl], {
    cwd,
    timeoutSeconds: 600,
  });
  running.catch(() => {});
  await sleep(1000 * warmSeconds);
  const warmUp = web.traffic.requests;
  await sleep(1000 * seconds);
  const rate = (web.traffic.requests - warmUp) / seconds;
  const { cpuSeconds, peakBytes } = await running;
  const { requests, shortestGapMs } = web.takeTraffic();
  const allowed = Math.min((0.9 * hosts * 1000) / delayMs, (concurrency * 1000) / latencyMs);
  const ofOneCore = requests / cpuSeconds;
  console.log(
    `\n${figure(hosts)} hosts: ${figure(rate)} requests a second after the first minute (${figure(warmUp / warmSeconds)} in it), in ${megabytes(peakBytes)} MB.`,
  );
  console.log(`Politeness and --concurrency allow ${figure(allowed)}, and one core ${figure(ofOneCore)}.`);
  const share = rate / Math.min(allowed, ofOneCore);
  judge(share >= MIN_SHARE, `that is ${figure(100 * share)}% of the lower (at least ${100 * MIN_SHARE}%)`);
  judge(shortestGapMs >= delayMs, `the shortest gap that a host saw was ${figure(shortestGapMs)} ms`);
}

console.log(`${draglineVersion()} on ${hardware()}\n`);
if (parts.includes("pages")) await manyPages();
if (parts.includes("hosts")) await manyHosts();
