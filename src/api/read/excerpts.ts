// Results in portions, for a reader with little room, such as a language model.
import { truncate } from "../../content/extract/characters.js";
import { chunkMarkdown } from "../../content/extract/chunks.js";

/** Of one portion of a list, as JSON. */
const MAX_LIST_CHARACTERS = 30_000;

export function clip(text: string, length: number): string {
  return text.length > length ? `${truncate(text, length - 1)}…` : text;
}

/** Cut at its headings, if it is too long for one part. */
export function markdownParts(whole: string, length: number): string[] {
  return whole.length > length ? chunkMarkdown(whole, length).map(({ markdown }) => markdown) : [whole];
}

/** One response's part of a list, which is cut short if it grows too long. `nextOffset` is there if more follows. */
export async function partOf<Item, Row>(
  items: AsyncIterable<Item> | Iterable<Item>,
  { offset, limit }: { offset: number; limit: number },
  toRow: (item: Item) => Row,
): Promise<{ rows: Row[]; nextOffset?: number }> {
  const rows: Row[] = [];
  let [toSkip, characters] = [offset, 0];
  for await (const item of items) {
    if (toSkip-- > 0) continue;
    const row = toRow(item);
    characters += JSON.stringify(row).length;
    if (rows.length === limit || (rows.length > 0 && characters > MAX_LIST_CHARACTERS))
      return { rows, nextOffset: offset + rows.length };
    rows.push(row);
  }
  return { rows };
}
