// Takes real sites from a local nginx to stored pages, to Markdown and to a search, with dragline and its peers.
import { parseArgs } from "node:util";
import { errorMessage } from "../src/model/errors.js";
import { CRAWLERS, type Crawler, dragline, JOBS, type Job } from "./peers/crawlers.js";
import { tempFolder } from "./support/cleanup.js";
import {
  DOC_SITES,
  type DocSite,
  ENCODINGS,
  nginxVersion,
  requireSite,
  type ServedSite,
  serveSite,
  siteOfPages,
  type Traffic,
} from "./support/doc-sites.js";
import { diskBytes, type Measurement, measure, median } from "./support/measure.js";
import { figure, hardware, markdownTable, megabytes } from "./support/report.js";

const namesOf = <Table extends object>(table: Table): Array<keyof Table & string> =>
  Object.keys(table) as Array<keyof Table & string>;

const HELP = `Usage: npm run bench -- [options]

  --crawlers LIST         of ${namesOf(CRAWLERS)} (default: all; none with --variant)
  --jobs LIST             of ${JOBS} (default: all; crawl with --variant); wget2 goes on with mdream and FTS5
  --sites LIST            of ${namesOf(DOC_SITES)} (default: all; none with --pages)
  --pages FOLDER          also a site made of the NAME.html.gz in this folder, for dragline and wget2
  --encodings LIST        of ${ENCODINGS} (default: all)
  --rounds N              runs of each crawler, interleaved; the median is shown (default: 3)
  --timeout SECONDS       for one run (default: 600)
  --variant "NAME=FLAGS"  dragline with more flags, split at spaces; repeat it to compare CPU time with the first

Example: npm run bench -- --sites jdk --variant "default=" --variant "one thread=--threads 1"`;

type Run = Measurement & Traffic & { diskBytes: number };

/** One crawler's runs on one site, a run to a round. A failure ends the series. */
interface Series {
  crawler: Crawler;
  runs: Run[];
  failed: boolean;
}

function choose<Name extends string>(flag: string, list: string | undefined, known: readonly Name[]): Name[] {
  if (list === undefined) return [...known];
  return list.split(",").map((given) => {
    const name = known.find((candidate) => candidate === given.trim().toLowerCase());
    if (!name) throw new Error(`--${flag} takes ${known.join(", ")}, not "${given}"`);
    return name;
  });
}

function wholeNumber(flag: string, text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new Error(`--${flag} takes a whole number from 1 to 999999, not "${text}"`);
  return Number(text);
}

function variantOf(text: string): Crawler {
  const [, name, flags] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (!name) throw new Error(`--variant takes "NAME=FLAGS", not "${text}"`);
  return dragline(name, flags?.match(/\S+/g) ?? []);
}

async function runOnce(crawler: Crawler, job: Job, site: ServedSite, timeoutSeconds: number): Promise<Run> {
  const out = tempFolder("crawl");
  try {
    // A failed run leaves its requests in the log.
    await site.takeTraffic();
    const options = { cwd: out.path, timeoutSeconds, goodExitCodes: crawler.goodExitCodes };
    const measurement = await measure(crawler.command(site, out.path), options);
    if (job !== "crawl") {
      const rest = await measure(await crawler.after!(job, site, out.path), { cwd: out.path, timeoutSeconds });
      measurement.wallSeconds += rest.wallSeconds;
      measurement.cpuSeconds += rest.cpuSeconds;
      measurement.peakBytes = Math.max(measurement.peakBytes, rest.peakBytes);
    }
    const traffic = await site.takeTraffic();
    if (traffic.pages === 0) throw new Error("it fetched no page");
    return { ...measurement, ...traffic, diskBytes: await diskBytes(out.path) };
  } finally {
    await out.remove();
  }
}

async function compare(
  crawlers: Crawler[],
  job: Job,
  site: ServedSite,
  rounds: number,
  timeout: number,
): Promise<Series[]> {
  const able = crawlers.filter(({ after }) => after || (job === "crawl" && !site.depth));
  const allSeries = able.map((crawler): Series => ({ crawler, runs: [], failed: false }));
  for (let round = 1; round <= rounds; round++) {
    // Every other round runs backwards, so that a machine that drifts favours nobody.
    for (const series of round % 2 === 1 ? allSeries : allSeries.toReversed()) {
      if (series.failed) continue;
      const label = `  round ${round}, ${series.crawler.name}:`;
      try {
        const run = await runOnce(series.crawler, job, site, timeout);
        series.runs.push(run);
        console.error(label, `${figure(run.pages)} pages in ${figure(run.cpuSeconds, 2)} CPU-seconds`);
      } catch (error) {
        series.failed = true;
        process.exitCode = 1;
        console.error(label, errorMessage(error));
      }
    }
  }
  return allSeries;
}

function cellsOf({ crawler, runs, failed }: Series, baseline: Series | undefined): Record<string, string> {
  if (failed) return { Crawler: `${crawler.name} (failed)` };
  const middle = (pick: (run: Run, round: number) => number): number => median(runs.map(pick));
  const cells: Record<string, string> = {
    Crawler: crawler.name,
    Pages: figure(middle((run) => run.pages)),
    "Wall s": figure(
      middle((run) => run.wallSeconds),
      2,
    ),
    "CPU s": figure(
      middle((run) => run.cpuSeconds),
      2,
    ),
    "nginx CPU s": figure(
      middle((run) => run.serverSeconds),
      2,
    ),
    "Pages/CPU-s": figure(middle((run) => run.pages / run.cpuSeconds)),
    "Peak MB": megabytes(middle((run) => run.peakBytes)),
    "Disk MB": megabytes(middle((run) => run.diskBytes)),
    "Received MB": megabytes(middle((run) => run.bodyBytes)),
  };
  if (baseline && !baseline.failed) {
    // Runs of one round share the machine's mood, so they are compared in pairs.
    const ratio = middle((run, round) => run.cpuSeconds / baseline.runs[round]!.cpuSeconds);
    cells["CPU ratio"] = figure(ratio, 2);
  }
  return cells;
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      crawlers: { type: "string" },
      jobs: { type: "string" },
      sites: { type: "string" },
      pages: { type: "string" },
      encodings: { type: "string" },
      rounds: { type: "string", default: "3" },
      timeout: { type: "string", default: "600" },
      variant: { type: "string", multiple: true, default: [] },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) return console.log(HELP);

  const docSites = values.pages && !values.sites ? [] : choose("sites", values.sites, namesOf(DOC_SITES));
  const sites = new Map<string, DocSite>(docSites.map((name) => [name, DOC_SITES[name]]));
  if (values.pages) sites.set("pages", await siteOfPages(values.pages));
  const encodings = choose("encodings", values.encodings, ENCODINGS);
  const rounds = wholeNumber("rounds", values.rounds);
  const timeout = wholeNumber("timeout", values.timeout);
  const hasVariants = values.variant.length > 0;
  const jobs = choose("jobs", values.jobs ?? (hasVariants ? "crawl" : undefined), JOBS);
  const named = hasVariants && !values.crawlers ? [] : choose("crawlers", values.crawlers, namesOf(CRAWLERS));

  // Whatever is missing comes to light before the first long run.
  for (const site of sites.values()) requireSite(site);
  const server = await nginxVersion();
  const crawlers = values.variant.map(variantOf);
  for (const name of named) crawlers.push(await CRAWLERS[name]());

  const rows: Array<Record<string, string>> = [];
  for (const [name, site] of sites) {
    for (const encoding of encodings) {
      const served = await serveSite(site, encoding);
      try {
        for (const job of jobs) {
          console.error(`${name}, served ${encoding}: ${job}`);
          const allSeries = await compare(crawlers, job, served, rounds, timeout);
          const about = { Site: name, Served: encoding, Job: job };
          rows.push(...allSeries.map((series) => ({ ...about, ...cellsOf(series, allSeries[0]) })));
        }
      } finally {
        await served.stop();
      }
    }
  }

  const versions = new Set([...crawlers.map(({ version }) => version), server, `Node ${process.versions.node}`]);
  console.log(`${markdownTable(rows)}\n`);
  console.log(`${rounds === 1 ? "One round" : `Medians of ${rounds} rounds`}. ${[...versions].join(", ")}.`);
  console.log(`${hardware()}.`);
}

await main().catch((error: unknown) => {
  console.error(errorMessage(error));
  process.exit(2);
});
