import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { currentSurface, missingFrom, parseReport, REPORT } from "../../scripts/api/surface.js";
import { cliReference, REFERENCE } from "../../scripts/cli-reference.js";
import { buildProgram } from "../../src/cli/program.js";

const pages = ["README.md", "CONTRIBUTING.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);

test("the public API has not narrowed, and its report is complete", async () => {
  const [promised, current] = [parseReport(readFileSync(REPORT, "utf8")), await currentSurface()];
  expect(missingFrom(current, promised), "programs rely on these").toEqual([]);
  expect(missingFrom(promised, current), "run `npm run docs`").toEqual([]);
});

test("the command reference is that of the commands", () => {
  expect(readFileSync(REFERENCE, "utf8"), "run `npm run docs`").toBe(cliReference());
});

test.each(pages)("%s names only commands, flags and files that exist", (page) => {
  const program = buildProgram();
  const text = readFileSync(page, "utf8").replaceAll("\\\n", " ");
  const unknown: string[] = [];
  for (const [line, name, rest] of text.matchAll(/(?:^|`|&& )dragline ([a-z]+)\b(?=[ `\n])([^`#|&\n]*)/gm)) {
    const command = program.commands.find((each) => each.name() === name);
    const flags = [...program.options, ...(command?.options ?? [])].map(({ long }) => long);
    const given = rest!.split(" -- ")[0]!.match(/(?<= )--[a-z][a-z-]*/g) ?? [];
    if (command ? given.some((flag) => flag !== "--help" && !flags.includes(flag)) : line.startsWith("`"))
      unknown.push(line);
  }
  for (const [, target] of text.replace(/```.*?```|`.*?`/gs, "").matchAll(/\]\((?!https?:|#)([^)#]+)/g))
    if (!existsSync(join(dirname(page), target!))) unknown.push(target!);
  expect(unknown).toEqual([]);
});
