import { EXIT } from "./output.js";

/** Runs work that Ctrl-C asks to end cleanly. A second Ctrl-C ends the process, which is as safe as any crash. */
export async function interruptible<T>(work: (signal: AbortSignal) => PromiseLike<T>): Promise<T> {
  const aborter = new AbortController();
  let firstAt = 0;
  const onSignal = (): void => {
    // npm passes a signal on to a child that the terminal has sent it to as well.
    if (aborter.signal.aborted && Date.now() - firstAt > 200) process.exit(EXIT.interrupted);
    firstAt ||= Date.now();
    aborter.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  try {
    return await work(aborter.signal);
  } finally {
    process.off("SIGINT", onSignal).off("SIGTERM", onSignal);
  }
}
