import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { ReaderProcess } from "./isolated.js";

test.runIf(process.platform === "linux")("a reader sees none of the user's variables", () => {
  const started: ChildProcess[] = [];
  const note = (message: unknown): void => void started.push((message as { process: ChildProcess }).process);
  subscribe("child_process", note);
  vi.stubEnv("SOME_API_KEY", "hush");
  const reader = new ReaderProcess(256 << 20);
  unsubscribe("child_process", note);
  vi.unstubAllEnvs();
  onTestFinished(() => reader.stop("the test is over"));
  const variables = readFileSync(`/proc/${started[0]!.pid}/environ`, "latin1");
  expect([variables.includes("PATH="), variables.includes("hush")]).toEqual([true, false]);
});
