// Checks the links of real documentation sites with dragline and linkinator, and compares times and findings.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CHECKERS, type Checker } from "./peers/checkers.js";
import { tempFolder } from "./support/cleanup.js";
import { DOC_SITES, type DocSite, serveSite } from "./support/doc-sites.js";
import { type Measurement, measure, median } from "./support/measure.js";
import { figure, hardware, markdownTable, megabytes } from "./support/report.js";

const SITES: Record<string, DocSite> = {
  python: { root: "/usr/share/doc/python3.11/html", debianPackage: "python3.11-doc" },
  postgres: DOC_SITES.postgres,
};
const DIFFERENCES_SHOWN = 10;

interface Run extends Measurement {
  /** The path and fragment of each target that it calls broken. */
  broken: Set<string>;
}

async function runOnce(checker: Checker, seed: string): Promise<Run> {
  const folder = tempFolder("check");
  try {
    const toFile = ["sh", "-c", '"$@" > report', "sh", ...(await checker.command(seed))] as const;
    const measured = await measure([...toFile], { cwd: folder.path, timeoutSeconds: 1800, goodExitCodes: [0, 1] });
    const targets = checker.broken(await readFile(join(folder.path, "report"), "utf8"));
    return { ...measured, broken: new Set(targets.map((url) => url.replace(new URL(seed).origin, ""))) };
  } finally {
    await folder.remove();
  }
}

const { values } = parseArgs({ options: { rounds: { type: "string", default: "3" } } });
const rounds = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error(`--rounds takes a whole number, not "${values.rounds}"`);

const rows: Record<string, string>[] = [];
const differences: string[] = [];
for (const [site, files] of Object.entries(SITES)) {
  const served = await serveSite(files, "plain");
  const series = CHECKERS.map((checker) => ({ checker, runs: [] as Run[] }));
  for (let round = 0; round < rounds; round++)
    for (const { checker, runs } of series) runs.push(await runOnce(checker, served.seed.replace(/index\.html$/, "")));
  await served.stop();

  const middle = (runs: Run[], name: keyof Measurement): number => median(runs.map((run) => run[name]));
  for (const { checker, runs } of series) {
    const { broken } = runs[0]!;
    rows.push({
      Site: site,
      Checker: checker.name,
      Seconds: figure(middle(runs, "wallSeconds"), 1),
      "Against dragline": figure(middle(runs, "wallSeconds") / middle(series[0]!.runs, "wallSeconds"), 2),
      "CPU seconds": figure(middle(runs, "cpuSeconds"), 1),
      "Peak MB": megabytes(middle(runs, "peakBytes")),
      "Broken targets": figure(broken.size),
    });
    const own = [...broken].filter((target) => !series.every((other) => other.runs[0]!.broken.has(target)));
    if (own.length > 0)
      differences.push(
        `${site}: only ${checker.name} reports ${own.length}: ${own.slice(0, DIFFERENCES_SHOWN).join(" ")}`,
      );
  }
}
console.log(`${hardware()}; the median of ${rounds}\n\n${markdownTable(rows)}\n`);
console.log(differences.join("\n") || "Both call the same targets broken.");
