import type { Command } from "commander";
import { buildProgram } from "../src/cli/program.js";

export const REFERENCE = "docs/reference/cli.md";
const WIDTH = 120;

function helpOf(command: Command): string {
  let text = "";
  const writeOut = (piece: string): void => {
    text += piece;
  };
  command.configureOutput({ writeOut, getOutHelpWidth: () => WIDTH, getOutHasColors: () => false }).outputHelp();
  return text;
}

/** Each command's `--help`. A group of flags that an earlier command has shown is not repeated. */
export function cliReference(): string {
  const program = buildProgram();
  const shownBy = new Map<string, string>();
  // `crawl` has every flag that the others share.
  const commands = program.commands.toSorted((a, b) => Number(b.name() === "crawl") - Number(a.name() === "crawl"));
  const sections = commands.map((command) => {
    const shared = new Map<string, string[]>();
    const paragraphs = helpOf(command.configureHelp({ showGlobalOptions: false }))
      .trim()
      .split("\n\n")
      .filter((paragraph) => {
        const [, group] = /^(?!Options)(.+):\n {2}--/.exec(paragraph) ?? [];
        const flags = paragraph.replace(/\s+/g, " ");
        const earlier = group && shownBy.get(flags);
        if (earlier) shared.set(earlier, [...(shared.get(earlier) ?? []), `“${group}”`]);
        else shownBy.set(flags, command.name());
        return !earlier;
      });
    const notes = [...shared].map(
      ([name, groups]) => `\nIt also takes these flags of [\`${name}\`](#${name}): ${groups.join(", ")}.\n`,
    );
    return `## ${command.name()}\n\n\`\`\`text\n${paragraphs.join("\n\n")}\n\`\`\`\n${notes.join("")}`;
  });
  const head = "# Commands\n\nThis page is made from `--help` by `npm run docs`.\n";
  return [head, `\`\`\`text\n${helpOf(program)}\`\`\`\n`, ...sections].join("\n");
}
