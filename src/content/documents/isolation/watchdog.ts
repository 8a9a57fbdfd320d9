// A thread of the child process. It stays responsive while the child's main thread spins or inflates.
import { writeSync } from "node:fs";
import { Socket } from "node:net";
import { parentPort, workerData } from "node:worker_threads";
import { LIFELINE_FD } from "./protocol.js";

const CHECK_EVERY_MS = 10;
const memoryBytes: number = workerData;
let checks: NodeJS.Timeout | undefined;

function endProcess(): void {
  process.kill(process.pid, "SIGKILL");
}

function checkMemory(): void {
  if (process.memoryUsage.rss() <= memoryBytes) return;
  try {
    writeSync(LIFELINE_FD, "memory");
  } finally {
    endProcess();
  }
}

new Socket({ fd: LIFELINE_FD }).on("end", endProcess).on("error", endProcess).resume();

parentPort!.on("message", (reading: boolean) => {
  clearInterval(checks);
  if (reading) checks = setInterval(checkMemory, CHECK_EVERY_MS);
});
parentPort!.postMessage("watching");
