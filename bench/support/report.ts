import { availableParallelism, cpus, machine, release, totalmem, type } from "node:os";

/** A Markdown table that also lines up in a terminal. Columns of figures align to the right. */
export function markdownTable(rows: Array<Record<string, string>>): string {
  const titles = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const columns = titles.map((title) => {
    const cells = rows.map((row) => row[title] ?? "");
    const width = Math.max(3, title.length, ...cells.map((cell) => cell.length));
    const holdsFigures = cells.every((cell) => /^(\d|$)/.test(cell));
    const pad = (cell: string): string => (holdsFigures ? cell.padStart(width) : cell.padEnd(width));
    return [pad(title), "-".repeat(width - 1) + (holdsFigures ? ":" : "-"), ...cells.map(pad)];
  });
  const line = (index: number): string => `| ${columns.map((column) => column[index]).join(" | ")} |`;
  return Array.from({ length: rows.length + 2 }, (_, index) => line(index)).join("\n");
}

export function figure(value: number, decimals = 0): string {
  return value.toLocaleString("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

export function megabytes(bytes: number): string {
  return figure(bytes / 2 ** 20, bytes < 10 * 2 ** 20 ? 1 : 0);
}

export function hardware(): string {
  const processor = cpus()[0]?.model.trim() ?? "unknown processor";
  const memory = `${figure(totalmem() / 2 ** 30)} GB of memory`;
  return `${availableParallelism()} cores of ${processor}, ${memory}, ${type()} ${release()} on ${machine()}`;
}

/** Prints whether a target is met. If it is not, the benchmark exits 1. */
export function judge(holds: boolean, sentence: string): void {
  console.log(`${holds ? "ok" : "SHORT"}: ${sentence}`);
  if (!holds) process.exitCode = 1;
}
