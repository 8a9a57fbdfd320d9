// What a short command costs beside a bare Node.js. Needs nginx, GNU time and Debian's postgresql-doc-15.
import { tempFolder } from "./support/cleanup.js";
import { DOC_SITES, requireSite, serveSite } from "./support/doc-sites.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { type Measurement, measure, median } from "./support/measure.js";
import type { Command } from "./support/programs.js";
import { figure, hardware, markdownTable } from "./support/report.js";

const ROUNDS = 9;
/** GNU time counts in hundredths of a second, so each measurement is of so many runs. */
const RUNS = 10;

console.log(`${draglineVersion()} on ${hardware()}\n`);
const options = { cwd: tempFolder("startup").path, timeoutSeconds: 120 };
requireSite(DOC_SITES.postgres);
const site = await serveSite(DOC_SITES.postgres, "plain");
await measure(draglineCommand("crawl", site.seed, "--no-external"), options);
await measure(draglineCommand("index"), options);

/** `limit`: it must cost less than so many times the first. */
const subjects = [
  { name: "node -e 0", command: [process.execPath, "-e", "0"] as Command, limit: Infinity },
  { name: "dragline --version", command: draglineCommand("--version"), limit: 3 },
  { name: "dragline search vacuum", command: draglineCommand("search", "vacuum"), limit: 3 },
  {
    name: "dragline scrape URL",
    command: draglineCommand("scrape", new URL("sql-vacuum.html", site.seed).href),
    limit: 5,
  },
].map((subject) => ({ ...subject, rounds: [] as Measurement[] }));
const repeat = `for run in $(seq ${RUNS}); do "$@" >/dev/null || exit; done`;
for (let round = 0; round < ROUNDS; round++) {
  for (const { command, rounds } of subjects)
    rounds.push(await measure(["/bin/sh", "-c", repeat, "sh", ...command], options));
}
await site.stop();

const bare = subjects[0]!.rounds;
const rows = subjects.map(({ name, rounds, limit }) => {
  const times = (kind: keyof Measurement): number => median(rounds.map((each, at) => each[kind] / bare[at]![kind]));
  if (Math.max(times("wallSeconds"), times("cpuSeconds")) >= limit) process.exitCode = 1;
  return {
    Command: `\`${name}\``,
    "Wall ms": figure(median(rounds.map(({ wallSeconds }) => (1000 * wallSeconds) / RUNS))),
    "Wall ratio": figure(times("wallSeconds"), 2),
    "CPU ratio": figure(times("cpuSeconds"), 2),
  };
});
console.log(markdownTable(rows));
