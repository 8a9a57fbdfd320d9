import { LinkFlag } from "../model/links.js";
import type { Message, Notice } from "../model/messages.js";
import type { RunContext } from "./context.js";
import { requeueFailed } from "./opening.js";

/** Does what other processes have written. The store must be up to date. */
export async function readMessages(run: RunContext, messages: readonly Message[]): Promise<void> {
  const { seen, discovery, roots, features } = run;
  // A landing reads the store, and so goes before the others change anything.
  for (const message of messages) if (message.kind === "landing") await roots.takeLanding(message.root);
  await seen.load([messages.filter((message) => "key" in message)]);
  for (const feature of features) await feature.onMessages?.(messages);
  for (const message of messages) {
    if (message.kind === "link") discovery.receive(message);
    else if (message.kind === "notice") await takeNotice(run, message);
  }
}

/** A notice counts as an entry in a sitemap, and puts its URL first. The rules and robots.txt still decide. */
async function takeNotice(run: RunContext, { url, key, isWanted }: Notice): Promise<void> {
  const { discovery } = run;
  const flags = isWanted ? LinkFlag.Wanted : LinkFlag.Listed;
  const entry = discovery.meet({ url, key, flags }, run.seen.get(key)?.depth ?? 1, undefined);
  discovery.vouchFor(entry);
  if (isWanted && (entry.state === "skipped" || entry.reason === "pruned")) discovery.decide(entry);
  if (entry.state === "skipped" || entry.reason === "pruned") return;
  entry.hints = { ...entry.hints, notified: true };
  if (entry.state === "failed") await requeueFailed(run, [entry]);
  else discovery.enqueue(entry);
}

/** For the start of a run. The order may be about to change, and so the evidence in old messages is dropped. */
export async function emptyInbox(run: RunContext): Promise<void> {
  const bare = (message: Message): Message => (message.kind === "link" ? { ...message, evidence: undefined } : message);
  while (await run.store.hasMessages()) {
    await run.store.collect((messages) => readMessages(run, messages.map(bare)));
    await run.commits.commit();
  }
}
