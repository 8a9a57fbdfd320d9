/** The promise's outcome, or the signal's reason as soon as it is aborted. */
export function unlessAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function succeedsWithin(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return unlessAborted(promise, AbortSignal.timeout(ms)).then(
    () => true,
    () => false,
  );
}
