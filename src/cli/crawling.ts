import type { CrawlOptions, Summary } from "../index.js";
import { dirFlag, type Globals } from "./context.js";
import { interruptible } from "./interrupt.js";
import { log, warn } from "./output.js";
import { CrawlProgress } from "./progress.js";
import { describeSummary, exitCodeOf } from "./summary.js";

type Hooks = Pick<CrawlOptions, "signal" | "onWarning" | "onProgress">;

/** Runs a crawl with its progress, warnings and summary on stderr, until it ends or the user interrupts it. */
export async function crawlAloud(
  globals: Globals,
  crawl: (hooks: Hooks) => Promise<Summary>,
): Promise<{ summary: Summary; exitCode: number }> {
  const progress = globals.quiet ? undefined : new CrawlProgress();
  const summary = await interruptible((signal) =>
    crawl({
      signal,
      onWarning: warn,
      onProgress: (now) => progress?.update(now),
    }),
  ).finally(() => progress?.clear());
  for (const line of describeSummary(summary, dirFlag(globals), globals.quiet ?? false)) log(line);
  return { summary, exitCode: exitCodeOf(summary) };
}
