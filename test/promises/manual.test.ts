import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cliReference, REFERENCE } from "../../scripts/cli-reference.js";
import { buildProgram } from "../../src/cli/program.js";

const manual = readdirSync("docs", { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const read = (page: string) => readFileSync(page, "utf8");
const prose = (page: string) => read(page).replace(/```.*?```/gs, "");

/** As GitHub names them. */
const anchorsOf = (page: string) =>
  [...prose(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );

test("the command reference is that of the commands", () => {
  expect(read(REFERENCE), "run `npm run docs`").toBe(cliReference());
});

test("crawl's help begins with the dozen flags that most people need", () => {
  const crawl = buildProgram().commands.find((command) => command.name() === "crawl")!;
  const [heading, ...lines] = crawl.helpInformation().split("\n\n")[3]!.split("\n");
  expect(heading).toBe("Most used:");
  expect(lines.flatMap((line) => /(?<=^ {2}--)[a-z-]+/.exec(line) ?? []).join(" ")).toBe(
    "scope include exclude depth max-pages max-time seeds delay render login user cookies",
  );
});

test("the manual stays short", () => {
  const words = manual.filter((page) => page !== REFERENCE).flatMap((page) => read(page).trim().split(/\s+/));
  expect(words.length).toBeLessThanOrEqual(22_000);
});

test.each(["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...manual])(
  "%s names only commands, flags, files and sections that exist",
  (page) => {
    const program = buildProgram();
    const text = read(page).replaceAll("\\\n", " ");
    const unknown: string[] = [];
    for (const [line, name, rest] of text.matchAll(/(?:^|`|&& |\$ )dragline ([a-z]+)\b(?=[ `\n])([^`#|&\n]*)/gm)) {
      const command = program.commands.find((each) => each.name() === name);
      const flags = [...program.options, ...(command?.options ?? [])].map(({ long }) => long);
      const given = rest!.split(" -- ")[0]!.match(/(?<= )--[a-z][a-z-]*/g) ?? [];
      if (command ? given.some((flag) => flag !== "--help" && !flags.includes(flag)) : line.startsWith("`"))
        unknown.push(line);
    }
    const links = prose(page)
      .replace(/`.*?`/g, "")
      .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g);
    for (const [link, path, anchor] of links) {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))) unknown.push(link);
    }
    expect(unknown).toEqual([]);
  },
);
