import { setFlagsFromString } from "node:v8";

let tuned = false;

/**
 * With its usual limits on inlining, V8's optimiser takes a fifth of all the CPU time of a 10,000-page crawl, and
 * lower ones win back a third of that. They hold for the whole process, so only the command sets them. Call this
 * once the engine is loaded, since a changed flag also turns off the code cache of Node's own modules.
 */
export function spareTheCompiler(): void {
  if (tuned) return;
  tuned = true;
  // Not the limit for a single function: V8 aborts if that changes while a background job is inlining one.
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=200");
}
