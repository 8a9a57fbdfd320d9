import type { IndexingOptions, IndexProgress } from "../index.js";
import { formatCount } from "../model/units.js";
import type { Globals } from "./context.js";
import { interruptible } from "./interrupt.js";
import { EXIT, log, warn } from "./output.js";
import { StatusLine } from "./progress.js";

const BAR_WIDTH = 24;
const STEPS: Record<IndexProgress["step"], string> = {
  listing: "Listing pages",
  reading: "Indexing",
  linking: "Gathering anchor text",
  ranking: "Ranking pages",
  done: "Done",
};

function describe({ step, done, total }: IndexProgress): string {
  if (total === 0) return `${STEPS[step]}…`;
  const bar = "█".repeat((BAR_WIDTH * done) / total).padEnd(BAR_WIDTH, "░");
  return `${STEPS[step]} ${bar} ${formatCount(done)} of ${formatCount(total)}`;
}

/** Runs work that may index first, with a progress bar. After Ctrl-C it gives undefined and sets the exit code. */
export function withIndexing<Result>(
  { quiet }: Globals,
  work: (options: IndexingOptions) => Promise<Result>,
): Promise<Result | undefined> {
  let line: StatusLine | undefined;
  const onProgress = (progress: IndexProgress): void => {
    line ??= new StatusLine();
    if (progress.step === "done") line.clear();
    else line.show(() => describe(progress));
  };
  const onWarning = (message: string): void => {
    line?.clear();
    warn(message);
  };
  return interruptible(async (signal) => {
    try {
      return await work({ signal, onWarning, onProgress: quiet ? undefined : onProgress }).finally(() => line?.clear());
    } catch (error) {
      if (!signal.aborted) throw error;
      log("Interrupted. What was indexed is kept; run the command again to go on.");
      process.exitCode = EXIT.interrupted;
      return undefined;
    }
  });
}
