import type { Letter, Notice } from "../model/letters.js";
import { Via } from "../model/links.js";
import type { Crew } from "./crew.js";
import { requeueFailed } from "./opening.js";

/** Does what other processes have written. The store must be up to date. */
export async function readLetters(crew: Crew, letters: readonly Letter[]): Promise<void> {
  const { ledger, discovery, guards, roots, shares } = crew;
  // A landing reads the store, and so goes before the others change anything.
  for (const letter of letters) if (letter.kind === "landing") await roots.takeLanding(letter.root);
  await ledger.load([letters.filter((letter) => "key" in letter)]);
  const rivals = letters.filter((letter) => letter.kind === "rival");
  for (const letter of letters.filter((each) => each.kind === "copy")) {
    const entry = ledger.get(letter.key)!;
    // A page that is given two originals shows that those are alike too.
    if (entry.duplicateOf !== undefined && letter.duplicateOf !== undefined)
      rivals.push({ kind: "rival", page: entry.duplicateOf, rival: letter.duplicateOf });
    guards.takeVerdict(entry, letter);
  }
  await guards.compareRivals(rivals);
  await guards.confirmOriginals(letters.flatMap((letter) => (letter.kind === "copied" ? letter.page : [])));

  await shares?.receive(letters.filter((letter) => letter.kind === "trust"));
  for (const letter of letters) {
    if (letter.kind === "link") discovery.receive(letter);
    else if (letter.kind === "notice") await takeNotice(crew, letter);
  }
}

/** A notice counts as an entry in a sitemap, and puts its URL first. The rules and robots.txt still decide. */
async function takeNotice(crew: Crew, { url, key }: Notice): Promise<void> {
  const { discovery } = crew;
  const entry = discovery.meet({ url, key, ways: Via.Listed }, crew.ledger.get(key)?.depth ?? 1, undefined);
  discovery.vouchFor(entry);
  if (entry.state === "skipped" || entry.reason === "pruned") return;
  entry.hints = { ...entry.hints, notified: true };
  if (entry.state === "failed") await requeueFailed(crew, [entry]);
  else discovery.enqueue(entry);
}

/** For the start of a run. The order may be about to change, and so the evidence in old letters is dropped. */
export async function emptyInbox(crew: Crew): Promise<void> {
  const bare = (letter: Letter): Letter => (letter.kind === "link" ? { ...letter, evidence: undefined } : letter);
  while (await crew.store.hasLetters()) {
    await crew.store.collect((letters) => readLetters(crew, letters.map(bare)));
    await crew.journal.commit();
  }
}
