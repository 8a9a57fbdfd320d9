export const WEIGHT_HEADINGS = [
  /^weights?$/,
  /\b(?:weight|gewicht|poids|peso)\b/,
  /\b(?:visits|page ?views|views|sessions|visitors|hits|clicks)\b/,
];

const MULTIPLIERS: Record<string, number> = { "": 1, "%": 0.01, k: 1e3, m: 1e6 };
const NUMBER = /^\+?([\d.,]+(?:e[+-]?\d+)?)([%km]?)$/;
/** One mark before exactly three digits: a thousand and more, or a fraction. */
const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/;
const WITH_DECIMAL_MARK = {
  ".": /^(?:\d*|[1-9]\d{0,2}(?:,\d{2,3}){0,5},\d{3})(?:\.\d*)?(?:e[+-]?\d+)?$/,
  ",": /^(?:\d*|[1-9]\d{0,2}(?:\.\d{3}){1,6})(?:,\d*)?(?:e[+-]?\d+)?$/,
};

export interface Weight {
  /** Undefined if the text is not a number from 0 up. */
  value: number | undefined;
  /** Whether it could as well mean a number a thousand times larger or smaller. */
  guessed: boolean;
}

/**
 * A reader for the numbers of one column, as a spreadsheet in any locale writes them.
 * The column as a whole shows whether "1,234" and "1.234" have a decimal mark or a thousands mark.
 */
export function weightReader(column: string[], heading: string): (cell: string) => Weight {
  const clear = column.map((cell) => split(cell).digits).filter((digits) => !AMBIGUOUS.test(digits));
  const needs = (mark: "." | ",", other: "." | ","): boolean =>
    clear.some((digits) => WITH_DECIMAL_MARK[mark].test(digits) && !WITH_DECIMAL_MARK[other].test(digits));
  const evident = needs(".", ",") ? "." : needs(",", ".") ? "," : undefined;
  const isCount = WEIGHT_HEADINGS[2]!.test(heading);

  return (cell) => {
    const { digits, multiplier } = split(cell);
    const open = evident === undefined && AMBIGUOUS.test(digits);
    // Visits come in whole numbers, so there the mark groups thousands.
    const preferred = evident ?? (open && isCount && digits.includes(".") ? "," : ".");
    const mark = ([preferred, ".", ","] as const).find((candidate) => WITH_DECIMAL_MARK[candidate].test(digits));
    const plain = mark === "," ? digits.replaceAll(".", "").replace(",", ".") : digits.replaceAll(",", "");
    const value = mark ? Number.parseFloat(plain) * multiplier : Number.NaN;
    return { value: Number.isFinite(value) ? value : undefined, guessed: open && !isCount };
  };
}

function split(cell: string): { digits: string; multiplier: number } {
  const found = NUMBER.exec(
    cell
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[\s'’_]/g, ""),
  );
  return { digits: found?.[1] ?? "", multiplier: MULTIPLIERS[found?.[2] ?? ""]! };
}
