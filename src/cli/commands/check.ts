import { extname } from "node:path";
import type { Command } from "commander";
import { checkSparesCrawl } from "../../api/export.js";
import type { CheckFormat, CheckOptions, CheckReport } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { choice, naming } from "../../model/option-values.js";
import { formatCount } from "../../model/units.js";
import { type Globals, withSite } from "../context.js";
import { addCrawlFlags, crawlOptions, repeated } from "../flags.js";
import { interruptible } from "../interrupt.js";
import { EXIT, log, warn } from "../output.js";

type Flags = Pick<CheckOptions, "html" | "ignore" | "map" | "failOn"> & { format?: string; out?: string };

const NOTES = `
Examples:
  dragline check https://example.com/            crawl the site as it is now, and report on it
  dragline check                                 report on the stored crawl
  dragline check public --map https://example.com=public --html
  dragline check example.com --ignore '*linkedin.com*' --out report.html`;

const BY_EXTENSION: Record<string, CheckFormat> = {
  ".xml": "junit",
  ".csv": "csv",
  ".html": "html",
  ".json": "json",
  ".jsonl": "json",
};

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("report broken links, assets and anchors of a site, a folder or the stored crawl")
    .argument("[url-or-folder...]", "what to crawl first; a folder holds a built static site")
    .option("--html", "validate the markup too")
    .option("--ignore <glob>", "neither request nor report these URLs; repeatable", repeated)
    .option("--map <from=to>", "check links to one address at another, or in the folder; repeatable", repeated)
    .option("--fail-on <severity>", "exit 1 for any error (default) or also for any warning")
    .option("--format <name>", "text, json, junit, csv or html (default: by --out's extension, else text)")
    .option("--out <file>", "write the report there, and the text to standard output")
    .addHelpText("after", NOTES)
    .action((targets: string[], flags) => run(command, targets, flags));
  addCrawlFlags(command);
}

async function run(command: Command, targets: string[], flags: Flags & Record<string, unknown>): Promise<void> {
  const { CHECK_FORMATS, folderAmong } = await import("../../api/check/options.js");
  const globals = command.optsWithGlobals<Globals>();
  const out = flags.out === "-" ? undefined : flags.out;
  const usual = globals.json ? "json" : "text";
  const format = naming("--format", () =>
    choice(CHECK_FORMATS)(flags.format ?? BY_EXTENSION[extname(out ?? "")] ?? usual),
  );
  if (globals.json && !out && format !== "json")
    throw new InputError(`--json and --format ${format} both want standard output. Add --out FILE, or leave one out.`);
  if (out) checkSparesCrawl(out, globals.dir ?? "./crawl");

  const show = async (check: (options: CheckOptions) => Promise<CheckReport>): Promise<void> => {
    const report = await checkAloud(globals, flags, check);
    process.exitCode = !report ? EXIT.interrupted : report.summary.passed ? EXIT.done : EXIT.failed;
    try {
      const colour = process.stdout.isTTY && process.stdout.hasColors();
      // The file comes first, since a reader such as `head` ends the process when it leaves. An error in it loses nothing.
      const written = out ? report?.write(format, out) : undefined;
      await written?.catch(() => {});
      await report?.write(out ? usual : format, process.stdout, { colour });
      await written;
    } finally {
      report?.close();
    }
  };
  if (folderAmong(targets) !== undefined) {
    const given = ["dir", "db"].find((flag) => command.getOptionValueSourceWithGlobals(flag) === "cli");
    if (given && !globals.quiet) log(`The check of a folder keeps no crawl, so that of --${given} is left as it is.`);
    const { check } = await import("../../index.js");
    return show((options) => check(targets, options));
  }
  await withSite(command, (site) => show((options) => site.check(targets, options)), { create: true });
}

/** Runs a check with its progress on stderr. Undefined if the user interrupted it. */
async function checkAloud(
  { quiet }: Globals,
  flags: Flags & Record<string, unknown>,
  check: (options: CheckOptions) => Promise<CheckReport>,
): Promise<CheckReport | undefined> {
  const [{ CrawlProgress }, { endingOf, problemsOf }] = await Promise.all([
    import("../progress.js"),
    import("../summary.js"),
  ]);
  const { html, ignore, map, failOn } = flags;
  const progress = quiet ? undefined : new CrawlProgress();
  return interruptible((signal) =>
    check({
      ...crawlOptions(flags),
      ...{ html, ignore, map, failOn, signal },
      onWarning: warn,
      onProgress: (now) => progress?.update(now),
      onCrawled: (summary) => {
        progress?.clear();
        for (const line of problemsOf(summary)) log(line);
        if (summary.ending === "signed-out") log(endingOf(summary, ""));
      },
      onCheckProgress: ({ step, done, total = 0 }) =>
        progress?.show(() =>
          step === "reading"
            ? `${formatCount(done)} pages read`
            : `${formatCount(done)} of ${formatCount(total)} outside links probed`,
        ),
    })
      .finally(() => progress?.clear())
      .catch((error) => {
        if (!signal.aborted) throw error;
        log("Interrupted before the report was ready.");
        return undefined;
      }),
  );
}
