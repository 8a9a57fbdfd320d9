// The entry of the child process:  node child.js MEMORY_BYTES
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { errorMessage } from "../../../model/errors.js";
import { readDocument } from "../registry.js";
import { READY, type Reply, type Request } from "./protocol.js";

const watchdog = new Worker(new URL("./watchdog.js", import.meta.url), { workerData: Number(process.argv[2]) });
await once(watchdog, "message");

// On a damaged file pdf.js may reject promises that nobody awaits. What it returns is still good.
process.on("unhandledRejection", () => {});

process.on("message", async ({ source, want }: Request) => {
  watchdog.postMessage(true);
  const outcome = await readDocument(source, want).then(
    (content) => ({ content }),
    (error: unknown) => ({ failure: errorMessage(error) }),
  );
  process.send!({ ...outcome, residentBytes: process.memoryUsage.rss() } satisfies Reply);
  watchdog.postMessage(false);
});
process.send!(READY);
