import { expect, test } from "vitest";
import { type CsvStyle, csvLines, type Row } from "./escaping.js";

const NOTE = " [cut here: a cell holds only 32,767 characters]";

async function written(rows: Row[], style: CsvStyle = {}) {
  const warnings: string[] = [];
  let text = "";
  for await (const line of csvLines(rows, { ...style, onWarning: (warning) => warnings.push(warning) })) text += line;
  return { text, warnings };
}

test("a program gets no byte order mark and all of a long cell, and is told what Excel needs", async () => {
  const long = "a".repeat(32_768);
  expect(await written([["text", 1], [long]])).toEqual({
    text: `text,1\r\n${long}\r\n`,
    warnings: [expect.stringMatching(/^Excel cannot hold 1 cell .* --spreadsheet$/)],
  });
});

test("a spreadsheet gets the mark, and a cell that just fits stays whole", async () => {
  const quotes = '"'.repeat(32_767);
  expect(await written([[quotes]], { spreadsheet: true })).toEqual({
    text: `\ufeff"${quotes}${quotes}"\r\n`,
    warnings: [],
  });
});

test.each([
  ["letters", "a".repeat(32_768)],
  ["a formula, with its apostrophe", `=${"a".repeat(32_766)}`],
  ["pairs at even places", "🦜".repeat(20_000)],
  ["pairs at odd places", `a${"🦜".repeat(20_000)}`],
])("a spreadsheet's long cell is cut and says so: %s", async (_, long) => {
  const { text, warnings } = await written([[long]], { spreadsheet: true });
  const cell = text.slice('\ufeff"'.length, -'"\r\n'.length);
  expect([32_766, 32_767]).toContain(cell.length);
  expect([cell.isWellFormed(), cell.slice(-NOTE.length)]).toEqual([true, NOTE]);
  expect(warnings).toEqual([expect.stringContaining("Cut 1 cell")]);
});
