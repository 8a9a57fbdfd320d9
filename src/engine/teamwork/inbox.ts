import type { Letter } from "../../model/peers.js";
import type { Crew } from "../crew.js";

/** Does what other shards' owners have written. The store must be up to date. */
export async function readLetters(crew: Crew, letters: readonly Letter[]): Promise<void> {
  const { ledger, discovery, guards, roots, shares } = crew;
  // These read the store, and so go before the others change anything.
  for (const letter of letters) if (letter.kind === "landing") await roots.takeLanding(letter.root);
  await guards.compareRivals(letters.filter((letter) => letter.kind === "rival"));
  await guards.confirmOriginals(letters.flatMap((letter) => (letter.kind === "copied" ? letter.page : [])));

  await ledger.load([letters.filter((letter) => "key" in letter)]);
  await shares?.receive(letters.filter((letter) => letter.kind === "trust"));
  for (const letter of letters) {
    if (letter.kind === "link") discovery.receive(letter);
    else if (letter.kind === "copy") guards.takeVerdict(ledger.get(letter.key)!, letter);
  }
}
