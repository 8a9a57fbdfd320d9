import { expect, test } from "vitest";
import { blocksOfPages, type Line, LineJoiner } from "./layout.js";

const page = (...texts: string[]): Line[] =>
  texts.map((text, row) => ({ text, x: 0, y: 700 - row * 12, width: text.length * 5, size: 10 }));
const textsOf = (...pages: Line[][]): string[] => blocksOfPages(pages).map(({ text }) => text);

test.each([
  [["the har-", "bour"], "the harbour"],
  [["a well-known and well-", "known fact"], "a well-known and well-known fact"],
  [["Anglo-", "Saxon"], "Anglo-Saxon"],
  [["pages 10-", "12"], "pages 10-12"],
  [["東京の図", "書館"], "東京の図書館"],
  [["one -", "two"], "one - two"],
])("joins %j", (lines, joined) => {
  expect(new LineJoiner(lines).join(lines)).toBe(joined);
});

test("a short line ends its paragraph, and a bullet starts one", () => {
  const full = "The tide came in over the flats and the";
  expect(textsOf(page(full, "birds left.", full, "• gulls"))).toEqual([`${full} birds left.`, full, "• gulls"]);
});

test("a sentence runs on past page numbers and running heads", () => {
  const bodies = ["The tide came in over the flats and the", "birds left for the fields behind the old", "sea wall."];
  const pages = bodies.map((body, index) => page("Harbour survey", body, `Page ${index + 1}`));
  expect(textsOf(...pages)).toEqual([bodies.join(" ")]);
});
