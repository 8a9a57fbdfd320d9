import type { Globals } from "./context.js";
import { interruptible } from "./interrupt.js";
import { EXIT, log, warn } from "./output.js";
import { StatusLine } from "./progress.js";

interface Hooks {
  signal: AbortSignal;
  /** Shows how far the work has come. */
  show(text: () => string): void;
  onWarning(message: string): void;
}

/** Runs work with a line of progress. After Ctrl-C it says `interrupted`, sets the exit code and gives undefined. */
export function withProgress<Result>(
  { quiet }: Globals,
  interrupted: string | undefined,
  work: (hooks: Hooks) => Promise<Result>,
): Promise<Result | undefined> {
  const line = quiet ? undefined : new StatusLine();
  const onWarning = (message: string): void => {
    line?.clear();
    warn(message);
  };
  return interruptible(async (signal) => {
    try {
      return await work({ signal, show: (text) => line?.show(text), onWarning }).finally(() => line?.clear());
    } catch (error) {
      if (!signal.aborted) throw error;
      if (interrupted) log(interrupted);
      process.exitCode = EXIT.interrupted;
      return undefined;
    }
  });
}
