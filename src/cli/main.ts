#!/usr/bin/env node
import { CommanderError } from "commander";
import { DraglineError, errorCode, errorMessage, InputError } from "../model/errors.js";
import { EXIT, log } from "./output.js";
import { buildProgram } from "./program.js";

/** A changed flag of V8 turns off the code cache of Node's own modules, which a short command has more use for. */
const V8_FLAGS_AFTER_MS = 250;
const V8_FLAGS = [
  // On a machine with much memory, V8 lets a heap grow to four times what is in use before it collects. Twice will do.
  "--heap-growing-percent=100",
  // Inlining up to its default of 920 bytes doubles the time spent compiling, for code that is hardly faster.
  // Not the limit for a single function: V8 aborts if that changes while a background job is inlining one.
  "--max-inlined-bytecode-size-cumulative=100",
];

function report(error: unknown): number {
  // Commander has already said what was wrong, or shown the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  log(`error: ${errorMessage(error)}`);
  if (process.argv.includes("--debug")) console.error(error);
  else if (!(error instanceof DraglineError))
    log("That was not expected. Run the command again with --debug to see where it happened.");
  return error instanceof InputError ? EXIT.badInput : EXIT.failed;
}

// A reader such as `head` may leave early, which is no error.
process.stdout.on("error", (error) => process.exit(errorCode(error) === "EPIPE" ? EXIT.done : report(error)));
process.stderr.on("error", () => {});
process.on("uncaughtException", (error) => process.exit(report(error)));

// The flags hold for the whole process, so the library leaves them alone.
setTimeout(async () => (await import("node:v8")).setFlagsFromString(V8_FLAGS.join(" ")), V8_FLAGS_AFTER_MS).unref();

buildProgram(process.argv[2])
  .parseAsync()
  .catch((error) => {
    process.exitCode = report(error);
  });
