import { once } from "node:events";
import { safeJson, withoutUnsafe } from "../model/safe-text.js";

export const EXIT = { done: 0, failed: 1, badInput: 2, interrupted: 130 } as const;

/** Crawled text as it may go to a terminal: it cannot move the cursor, set a title or disguise itself. */
export function printable(text: string): string {
  return withoutUnsafe(text, "\ufffd");
}

/** Progress, warnings and errors. */
export function log(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function warn(message: string): void {
  log(`warning: ${message}`);
}

/** Waits while the reader is behind, so that a long listing takes no memory. */
export async function write(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, "drain");
}

export function print(text: string): Promise<void> {
  return write(`${printable(text)}\n`);
}

export function printJson(value: unknown): Promise<void> {
  return write(`${safeJson(value)}\n`);
}

/** Prints a line for each row, as JSON or as `format` has it, and returns their number. */
export async function printRows<Row>(
  rows: AsyncIterable<Row> | Iterable<Row>,
  json: boolean | undefined,
  format: (row: Row) => string,
): Promise<number> {
  let pending = "";
  let count = 0;
  for await (const row of rows) {
    pending += `${json ? safeJson(row) : printable(format(row))}\n`;
    count++;
    if (pending.length < 64 * 1024) continue;
    await write(pending);
    pending = "";
  }
  await write(pending);
  return count;
}

/** Lines of a label and a value, aligned. Rows without a value are left out. */
export function facts(rows: readonly (readonly [label: string, value: string | number | undefined])[]): string {
  const shown = rows.filter(([, value]) => value !== undefined && value !== "");
  const width = Math.max(...shown.map(([label]) => label.length)) + 2;
  return shown.map(([label, value]) => label.padEnd(width) + value).join("\n");
}

export function hasColours(): boolean {
  return process.stdout.isTTY && process.stdout.hasColors();
}
