// Puts the pieces of items into columns. Each item is aligned with the columns so far as two sequences are in a diff,
// so a missing field leaves a gap and shifts nothing, on one page or over all pages of a template.

/** A cell of an item that has no name yet. */
export interface Piece {
  text: string;
  /** The elements from the item down to it, such as "div.meta span.by.small". */
  path: string;
  /** What the page shows as its name. */
  label?: string;
  /** What the markup calls it. */
  name?: string;
  isLink: boolean;
}

interface Column extends Piece {
  steps: string[][];
  form: string;
  /** As it is exported. */
  key: string;
}

/** The names of the fields whose meaning is plain, in the order of an export. */
export const PLAIN_NAMES = ["title", "url", "image", "price", "currency", "max_price", "regular_price", "date"];
/** Takes what no longer gets a column. */
export const OVERFLOW = "other";
const MAX_COLUMNS = 60;

const stepsOf = (path: string): string[][] => path.split(" ").map((step) => step.split("."));

/** Such as "9 a" for "12 reviews". */
const formOf = (text: string): string =>
  text.length > 80 ? "long" : text.replace(/\p{L}[\p{L} .'-]*/gu, "a").replace(/\d[\d,.]*/g, "9");

/** From 0, for elements of different kinds, to 1. A class such as `new` or `sold` makes no other kind. */
function stepFit([tag, ...classes]: string[], [otherTag, ...others]: string[]): number {
  if (tag !== otherTag) return 0;
  const most = Math.max(classes.length, others.length);
  return most === 0 ? 1 : classes.filter((name) => others.includes(name)).length / most;
}

function fitOf(piece: Omit<Column, "key">, column: Column): number {
  if (piece.label || column.label) return piece.label === column.label ? 9 : 0;
  const alike =
    Number(piece.form === column.form) + Number(piece.text === column.text) + Number(piece.isLink === column.isLink);
  if (piece.path === column.path) return 4 + alike;
  if (piece.name !== column.name) return 0;
  const fits = piece.steps.map((step, at) => stepFit(step, column.steps[at] ?? []));
  if (piece.steps.length === column.steps.length && fits.at(-1)! > 0)
    return 1 + (2 * fits.reduce((sum, fit) => sum + fit)) / fits.length + alike / 2;
  return piece.name === undefined ? 0 : 1;
}

export class Columns {
  readonly #columns: Column[] = [];
  readonly #keys = new Set([OVERFLOW]);

  /** The fields of each item. The fullest go first, since they show best which columns there are. */
  place(items: readonly { fields: Record<string, string>; pieces: Piece[] }[]): Record<string, string>[] {
    const placed = new Map(
      items.toSorted((a, b) => b.pieces.length - a.pieces.length).map((item) => [item, this.#align(item.pieces)]),
    );
    return items.map((item) => ({ ...item.fields, ...placed.get(item) }));
  }

  #align(all: readonly Piece[]): Record<string, string> {
    const columns = this.#columns;
    const pieces = all
      .slice(0, MAX_COLUMNS)
      .map((piece) => ({ ...piece, steps: stepsOf(piece.path), form: formOf(piece.text) }));
    const width = columns.length + 1;
    // The best sum of fits for the pieces from one on and the columns from one on.
    const best = new Float64Array((pieces.length + 1) * width);
    const fits = pieces.map((piece) => columns.map((column) => fitOf(piece, column)));
    for (let row = pieces.length - 1; row >= 0; row--) {
      for (let at = row * width + width - 2; at >= row * width; at--)
        best[at] = Math.max(best[at + 1]!, best[at + width]!, fits[row]![at - row * width]! + best[at + width + 1]!);
    }
    const matches: (Column | undefined)[] = [];
    for (let row = 0, column = 0; row < pieces.length && column < width - 1; ) {
      const [at, fit] = [row * width + column, fits[row]![column]!];
      if (fit > 0 && best[at] === fit + best[at + width + 1]!) matches[row++] = columns[column++];
      else if (best[at] === best[at + width]) row++;
      else column++;
    }

    const values = new Map<string, string>();
    const put = (key: string, text: string): unknown =>
      values.set(key, values.has(key) ? `${values.get(key)}\n${text}` : text);
    let previous: Column | undefined;
    for (const [row, piece] of pieces.entries()) {
      // A field may also stand in another place than usual.
      const isFree = (column: Column): boolean => !matches.includes(column) && fitOf(piece, column) >= 4;
      matches[row] ??= columns.find(isFree) ?? this.#add(piece, previous);
      previous = matches[row] ?? previous;
      put(matches[row]?.key ?? OVERFLOW, piece.text);
    }
    for (const { text } of all.slice(MAX_COLUMNS)) put(OVERFLOW, text);
    return Object.fromEntries(values);
  }

  #add(piece: Omit<Column, "key">, after: Column | undefined): Column | undefined {
    if (this.#columns.length === MAX_COLUMNS) return undefined;
    const wanted = piece.label ?? piece.name ?? "text";
    const base = PLAIN_NAMES.includes(wanted) ? `${wanted}_text` : wanted;
    let key = base;
    for (let count = 2; this.#keys.has(key); count++) key = `${base}_${count}`;
    this.#keys.add(key);
    const column = { ...piece, text: piece.text.slice(0, 80), key };
    this.#columns.splice(after ? this.#columns.indexOf(after) + 1 : 0, 0, column);
    return column;
  }
}
