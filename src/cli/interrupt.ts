import { EXIT, log } from "./output.js";

/** After this long, work that has not ended is waiting for something, such as seeds on stdin. */
const PATIENCE_MS = 2000;

/** Runs work that Ctrl-C asks to end cleanly. A second Ctrl-C ends the process, which is as safe as any crash. */
export async function interruptible<T>(work: (signal: AbortSignal) => PromiseLike<T>): Promise<T> {
  const aborter = new AbortController();
  let firstAt = 0;
  let reminder: NodeJS.Timeout | undefined;
  const onSignal = (): void => {
    // npm passes a signal on to a child that the terminal has sent it to as well.
    if (aborter.signal.aborted && Date.now() - firstAt > 200) process.exit(EXIT.interrupted);
    firstAt ||= Date.now();
    reminder ??= setTimeout(() => log("\nStill stopping. Press Ctrl-C again to quit at once."), PATIENCE_MS);
    aborter.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  try {
    return await work(aborter.signal);
  } finally {
    clearTimeout(reminder);
    process.off("SIGINT", onSignal).off("SIGTERM", onSignal);
  }
}
