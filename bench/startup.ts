// What a short command costs beside a bare Node.js. Needs nginx, GNU time and Debian's postgresql-doc-15.
import { tempFolder } from "./support/cleanup.js";
import { DOC_SITES, requireSite, serveSite } from "./support/doc-sites.js";
import { draglineCommand, draglineVersion } from "./support/dragline.js";
import { type Measurement, measure, median } from "./support/measure.js";
import type { Command } from "./support/programs.js";
import { figure, hardware, markdownTable } from "./support/report.js";

const [ROUNDS, MAX_TIMES] = [9, 3];
/** GNU time counts in hundredths of a second, so each measurement is of so many runs. */
const RUNS = 10;

console.log(`${draglineVersion()} on ${hardware()}\n`);
const options = { cwd: tempFolder("startup").path, timeoutSeconds: 120 };
requireSite(DOC_SITES.postgres);
const site = await serveSite(DOC_SITES.postgres, "plain");
await measure(draglineCommand("crawl", site.seed, "--no-external"), options).finally(site.stop);
await measure(draglineCommand("index"), options);

const subjects = Object.entries<Command>({
  "node -e 0": [process.execPath, "-e", "0"],
  "dragline --version": draglineCommand("--version"),
  "dragline search vacuum": draglineCommand("search", "vacuum"),
}).map(([name, command]) => ({ name, command, rounds: [] as Measurement[] }));
const repeat = `for run in $(seq ${RUNS}); do "$@" >/dev/null || exit; done`;
for (let round = 0; round < ROUNDS; round++) {
  for (const { command, rounds } of subjects)
    rounds.push(await measure(["/bin/sh", "-c", repeat, "sh", ...command], options));
}

const bare = subjects[0]!.rounds;
const rows = subjects.map(({ name, rounds }) => {
  const times = (kind: keyof Measurement): number => median(rounds.map((each, at) => each[kind] / bare[at]![kind]));
  if (Math.max(times("wallSeconds"), times("cpuSeconds")) >= MAX_TIMES) process.exitCode = 1;
  return {
    Command: `\`${name}\``,
    "Wall ms": figure(median(rounds.map(({ wallSeconds }) => (1000 * wallSeconds) / RUNS))),
    "Wall ratio": figure(times("wallSeconds"), 2),
    "CPU ratio": figure(times("cpuSeconds"), 2),
  };
});
console.log(markdownTable(rows));
