import { extname } from "node:path";
import { checkIsCsv, checkSparesCrawl, SPREADSHEET } from "../../api/export.js";
import { CHECK_FORMATS, CHECK_OPTIONS } from "../../api/settings/command-options.js";
import type { CheckFormat, CheckOptions, CheckReport } from "../../index.js";
import { InputError } from "../../model/errors.js";
import { choice, naming } from "../../model/option-values.js";
import { formatCount } from "../../model/units.js";
import { defineCommand, type Invocation } from "../command.js";
import { EXIT, hasColours, log } from "../output.js";
import { endingOf, problemsOf } from "../summary.js";

const BY_EXTENSION: Record<string, CheckFormat> = {
  ".xml": "junit",
  ".csv": "csv",
  ".html": "html",
  ".json": "json",
  ".jsonl": "json",
};

export const check = defineCommand({
  description: "report broken links, assets and anchors of a site, a folder or the stored crawl",
  argument: ["[url-or-folder...]", "what to crawl first; a folder holds a built static site"],
  options: {
    ...CHECK_OPTIONS,
    format: {
      type: "text",
      takes: "name",
      help: "text, json, junit, csv or html (default: by --out's extension, else text)",
    },
    spreadsheet: SPREADSHEET,
    out: { type: "text", takes: "file", help: "write the report there, and the text to standard output" },
  },
  crawlOptions: "all",
  notes: `
Examples:
  dragline check https://example.com/            crawl the site as it is now, and report on it
  dragline check                                 report on the stored crawl
  dragline check public --map https://example.com=public --html
  dragline check example.com --ignore '*linkedin.com*' --out report.html`,
  async run(cli, { format: named, out: file, spreadsheet, ...own }, options) {
    const { globals } = cli;
    const out = file === "-" ? undefined : file;
    const usual = globals.json ? "json" : "text";
    const format = naming("--format", () => choice(CHECK_FORMATS)(named ?? BY_EXTENSION[extname(out ?? "")] ?? usual));
    if (globals.json && !out && format !== "json")
      throw new InputError(
        `--json and --format ${format} both want standard output. Add --out FILE, or leave one out.`,
      );
    const style = { spreadsheet, onWarning: (warning: string) => cli.note(warning) };
    checkIsCsv(format, style);
    if (out) checkSparesCrawl(out, globals.dir ?? "./crawl");

    const report = await runCheck(cli, { ...options, ...own });
    if (!report) return;
    process.exitCode = report.summary.passed ? EXIT.done : EXIT.failed;
    try {
      // The file comes first, since a reader such as `head` ends the process when it leaves. An error in it loses nothing.
      const written = out ? report.write(format, out, style) : undefined;
      await written?.catch(() => {});
      await report.write(out ? usual : format, process.stdout, { ...(!out && style), colour: hasColours() });
      await written;
    } finally {
      report.close();
    }
  },
});

/** Undefined if the user interrupted it. */
async function runCheck(cli: Invocation, options: CheckOptions): Promise<CheckReport | undefined> {
  const { args, globals, line } = cli;
  const isFolder = (await import("../../api/check/target.js")).folderAmong(args) !== undefined;
  const given = (["dir", "db"] as const).find((flag) => globals[flag] !== undefined);
  if (isFolder && given) cli.note(`The check of a folder keeps no crawl, so that of --${given} is left as it is.`);
  const checker = isFolder ? await import("../../index.js") : await cli.open({ create: true });
  return cli.cancellable("Interrupted before the report was ready.", (hooks) =>
    checker.check(args, {
      ...options,
      ...hooks,
      onCrawled: (summary) => {
        line.clear();
        for (const problem of problemsOf(summary)) log(problem);
        if (summary.ending === "signed-out") log(endingOf(summary, ""));
      },
      onCheckProgress: ({ step, done, total = 0 }) =>
        line.show(() =>
          step === "reading"
            ? `${formatCount(done)} pages read`
            : `${formatCount(done)} of ${formatCount(total)} outside links probed`,
        ),
    }),
  );
}
