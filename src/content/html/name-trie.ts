const ALPHABET = "abcdefghijklmnopqrstuvwxyz123456-:";
const OTHER_COLUMN = 1;
const ROW_LENGTH = ALPHABET.length + 2;

/** The row at which every name starts. Row 0 is the dead end, which leads only to itself. */
export const TRIE_ROOT = ROW_LENGTH;

/**
 * Turns a name into its id while it is being read, in any case, at two array reads a byte:
 * `row = cells[row + columns[byte]]`. A byte that ends a name has column 0, and that cell of a row
 * holds the id of the name that leads to the row, or 0.
 */
export interface NameTrie {
  readonly columns: Uint8Array;
  readonly cells: Uint16Array;
}

/** The id of `names[index]` is `index + 1`. */
export function buildNameTrie(names: readonly string[], terminators: string): NameTrie {
  const columns = new Uint8Array(256).fill(OTHER_COLUMN);
  for (const [index, character] of [...ALPHABET].entries()) {
    columns[character.charCodeAt(0)] = index + 2;
    columns[character.toUpperCase().charCodeAt(0)] = index + 2;
  }
  for (const character of terminators) columns[character.charCodeAt(0)] = 0;

  const cells = new Uint16Array((names.join("").length + 2) * ROW_LENGTH);
  let lastRow = TRIE_ROOT;
  for (const [index, name] of names.entries()) {
    let row = TRIE_ROOT;
    for (let at = 0; at < name.length; at++) {
      const cell = row + columns[name.charCodeAt(at)]!;
      if (cells[cell] === 0) {
        lastRow += ROW_LENGTH;
        cells[cell] = lastRow;
      }
      row = cells[cell]!;
    }
    cells[row] = index + 1;
  }
  return { columns, cells };
}
