import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../model/errors.js";
import { chunkMarkdown } from "./chunks.js";

const pieces = (markdown: string, size: number): string[] =>
  chunkMarkdown(markdown, size).map((chunk) => chunk.markdown);

test("merges small sections and names the headings that they share", () => {
  const long = "Words go on. ".repeat(4).trim();
  const chunks = chunkMarkdown(`# A\n\n## B\n\nb\n\n## C\n\nc\n\n## *D*\n\n${long}`, 60);
  expect(chunks).toEqual([
    { headings: ["A"], markdown: "# A\n\n## B\n\nb\n\n## C\n\nc", text: "A\nB\nb\nC\nc" },
    { headings: ["A", "D"], markdown: `## *D*\n\n${long}`, text: `D\n${long}` },
  ]);
});

test("splits between sentences and keeps a heading with its text", () => {
  expect(pieces("# T\n\nOne two three. Four five six. Seven.", 30)).toEqual([
    "# T\n\nOne two three.",
    "Four five six. Seven.",
  ]);
});

test("does not cut a link", () => {
  expect(pieces("Please read [this. long page](https://e.com/) now", 40)[1]).toBe(
    "[this. long page](https://e.com/) now",
  );
});

test("fences each piece of a code block, and sees no heading in it", () => {
  const chunks = chunkMarkdown("```sh\n# one\n# two\n```", 17);
  expect(chunks.map(({ markdown }) => markdown)).toEqual(["```sh\n# one\n```", "```sh\n# two\n```"]);
  expect(chunks[1]).toMatchObject({ headings: [], text: "# two" });
});

test("repeats a table's header", () => {
  const head = "| a | b |\n| --- | --- |\n";
  expect(pieces(`${head}| 1 | 2 |\n| 3 | 4 |`, 35)).toEqual([`${head}| 1 | 2 |`, `${head}| 3 | 4 |`]);
});

test("unindents the rest of a list item", () => {
  expect(pieces("- a\n  - the first paragraph\n\n    the second", 28)).toEqual([
    "- a\n  - the first paragraph",
    "the second",
  ]);
});

test("gives text without markup", () => {
  const [chunk] = chunkMarkdown("> - **a** [`b*`](https://e.com/\\(1\\)) \\*c ![d](https://e.com/)", 99);
  expect(chunk?.text).toBe("a b* *c d");
});

test("keeps a formula whole and as it is", () => {
  const chunks = chunkMarkdown("The sum is $a * [b] \\, + \\{c\\}$ here.", 30);
  expect(chunks.map(({ text }) => text).join("|")).toContain("$a * [b] \\, + \\{c\\}$");
  expect(chunkMarkdown("**$5** or **6$**", 30)[0]?.text).toBe("$5 or 6$");
});

test("keeps the blocks of a warning in one quotation, and names its kind in the text", () => {
  const markdown = "> [!WARNING]\n> ```\n> a\n> ```\n>\n> b\n\n> c\n\n- [x] d";
  expect(chunkMarkdown(markdown, 99)).toEqual([{ headings: [], markdown, text: "Warning\na\nb\nc\nd" }]);
});

test("refuses a size that is not a positive whole number", () => {
  for (const size of [0, 1.5, Number.NaN]) expect(() => chunkMarkdown("a", size)).toThrow(InputError);
});

test("never exceeds the size or loses a letter, whatever the input", () => {
  const part = fc.constantFrom(
    "\n",
    "\n\n",
    "# ",
    "```",
    "| a | b |\n| --- | --- |\n",
    "- ",
    "  ",
    "> ",
    "x",
    "xx x. ",
    "😀",
    "[a](b)",
  );
  const markdown = fc.array(part, { maxLength: 80, size: "max" }).map((parts) => parts.join(""));
  const count = (text: string): number => text.split("x").length;
  fc.assert(
    fc.property(markdown, fc.integer({ min: 1, max: 120 }), (text, size) => {
      const chunks = pieces(text, size);
      for (const chunk of chunks) expect(chunk.length).toBeLessThanOrEqual(size);
      // What follows an opening fence is its language, which is repeated or left out.
      if (!/```.*x/.test(text)) expect(count(chunks.join(""))).toBeGreaterThanOrEqual(count(text));
    }),
  );
});

const sentence = (n: number): string => `Item ${n * 7919} ${"says more ".repeat(2 + ((n * n) % 7))}here.`;
const many = (write: (n: number) => string, glue: string): string =>
  Array.from({ length: 150 }, (_, n) => write(n)).join(glue);

const LONG_TEXTS = {
  sections: many((n) => `${"#".repeat(n % 5 ? 3 : 2)} Part ${n}\n\n${sentence(n)}`, "\n\n"),
  paragraphs: many(sentence, "\n\n"),
  "one paragraph": many(sentence, " "),
  "a list": many((n) => `- ${sentence(n)}`, "\n"),
  "a table": `| a |\n| --- |\n${many((n) => `| ${sentence(n)} |`, "\n")}`,
  code: `\`\`\`\n${many(sentence, "\n")}\n\`\`\``,
};

test.each(Object.entries(LONG_TEXTS))("an edit in %s leaves the other chunks as they were", (_, markdown) => {
  const before = new Set(pieces(markdown, 600));
  expect(markdown.length / before.size).toBeGreaterThan(300);
  const changed = Array.from({ length: 150 }, (_, n) => {
    const edited = markdown.replace(sentence(n), sentence(n).replace("here", "here, and a good many words besides"));
    return pieces(edited, 600).filter((chunk) => !before.has(chunk)).length;
  });
  expect(Math.max(...changed)).toBeLessThanOrEqual(3);
  expect(changed.filter((count) => count === 1).length).toBeGreaterThan(110);
});
