import { LinkFlag } from "../model/links.js";
import type { Message, Notice } from "../model/messages.js";
import type { Crew } from "./crew.js";
import { requeueFailed } from "./opening.js";

/** Does what other processes have written. The store must be up to date. */
export async function readMessages(crew: Crew, messages: readonly Message[]): Promise<void> {
  const { seen, discovery, guards, roots, shares } = crew;
  // A landing reads the store, and so goes before the others change anything.
  for (const message of messages) if (message.kind === "landing") await roots.takeLanding(message.root);
  await seen.load([messages.filter((message) => "key" in message)]);
  const rivals = messages.filter((message) => message.kind === "rival");
  for (const message of messages.filter((each) => each.kind === "copy")) {
    const entry = seen.get(message.key)!;
    // A page that is given two originals shows that those are alike too.
    if (entry.duplicateOf !== undefined && message.duplicateOf !== undefined)
      rivals.push({ kind: "rival", page: entry.duplicateOf, rival: message.duplicateOf });
    guards.takeVerdict(entry, message);
  }
  await guards.compareRivals(rivals);
  await guards.confirmOriginals(messages.flatMap((message) => (message.kind === "copied" ? message.page : [])));

  await shares?.receive(messages.filter((message) => message.kind === "trust"));
  for (const message of messages) {
    if (message.kind === "link") discovery.receive(message);
    else if (message.kind === "notice") await takeNotice(crew, message);
  }
}

/** A notice counts as an entry in a sitemap, and puts its URL first. The rules and robots.txt still decide. */
async function takeNotice(crew: Crew, { url, key }: Notice): Promise<void> {
  const { discovery } = crew;
  const entry = discovery.meet({ url, key, flags: LinkFlag.Listed }, crew.seen.get(key)?.depth ?? 1, undefined);
  discovery.vouchFor(entry);
  if (entry.state === "skipped" || entry.reason === "pruned") return;
  entry.hints = { ...entry.hints, notified: true };
  if (entry.state === "failed") await requeueFailed(crew, [entry]);
  else discovery.enqueue(entry);
}

/** For the start of a run. The order may be about to change, and so the evidence in old messages is dropped. */
export async function emptyInbox(crew: Crew): Promise<void> {
  const bare = (message: Message): Message => (message.kind === "link" ? { ...message, evidence: undefined } : message);
  while (await crew.store.hasMessages()) {
    await crew.store.collect((messages) => readMessages(crew, messages.map(bare)));
    await crew.commits.commit();
  }
}
