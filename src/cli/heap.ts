/** A changed flag turns off the code cache of Node's own modules, which a short command has more use for. */
const AFTER_MS = 5000;

/**
 * On a machine with much memory, V8 lets a heap grow to four times what is in use before it collects. Twice will do.
 * The setting holds for the whole process, so the library leaves it alone.
 */
export function keepHeapsSmall(): void {
  setTimeout(async () => (await import("node:v8")).setFlagsFromString("--heap-growing-percent=100"), AFTER_MS).unref();
}
