// The far side of a `Thread`.
import { parentPort, workerData } from "node:worker_threads";
import { Explorer } from "../../api/explore/explorer.js";
import { errorMessage } from "../../model/errors.js";
import { type Job, OPERATIONS } from "./operations.js";
import type { FromThread, ToThread } from "./protocol.js";

const port = parentPort!;
const post = (message: FromThread): void => port.postMessage(message);
const explorer = await Explorer.open(workerData);
const calls = new Map<number, { aborter: AbortController; unheard: (() => void)[] }>();

async function explained(error: unknown): Promise<unknown> {
  const crawl = await explorer.crawlIfAny().catch(() => undefined);
  const ofIndex = crawl?.home.explain(error) ?? error;
  return crawl?.explain?.(ofIndex) ?? ofIndex;
}

async function perform({ id, name, request }: ToThread & { kind: "call" }): Promise<void> {
  const call = { aborter: new AbortController(), unheard: [] as (() => void)[] };
  const { signal } = call.aborter;
  calls.set(id, call);
  const tell = (note: unknown): Promise<void> => {
    post({ kind: "note", id, note });
    return new Promise((heard) => (signal.aborted ? heard() : call.unheard.push(heard)));
  };
  // Whoever has given a call up may never take its last note.
  signal.addEventListener("abort", () => {
    for (const heard of call.unheard) heard();
  });
  const operation = OPERATIONS[name] as (job: Job<unknown>, request: unknown) => Promise<unknown>;
  try {
    post({ kind: "result", id, result: await operation({ explorer, signal, tell }, request) });
  } catch (cause) {
    const error = (await explained(cause)) as Error | undefined;
    post({ kind: "fault", id, name: error?.name ?? "Error", message: errorMessage(error), stack: error?.stack });
  } finally {
    calls.delete(id);
  }
}

port.on("message", async (message: ToThread) => {
  if (message.kind === "call") await perform(message);
  else if (message.kind === "heard") calls.get(message.id)?.unheard.shift()?.();
  else if (message.kind === "abort") calls.get(message.id)?.aborter.abort();
  // In a worker this ends only the thread.
  else await explorer.close().finally(() => process.exit());
});
