export interface Block {
  kind: "heading" | "code" | "table" | "text";
  markdown: string;
  /** What stands between it and the block before, if both are in one quotation. */
  gap?: string;
}

/** The quote marks, indentation and list markers before a line's content. */
const LINE_PREFIX = /^(?:[ >]|[-*+] |\d{1,9}[.)] ){0,200}/;

/** The line that gives a quotation its kind. */
export const ALERT = /^> \[![A-Z]+\]$/;
const HEADING = /^#{1,6} /;
const OPENING_FENCE = /^(?:`{3,}(?=[^`]*$)|~{3,})/;
const TABLE_RULE = /^[ >]*\|[ :|]*-[ :|-]*$/;

export function contentOf(line: string): string {
  return line.replace(LINE_PREFIX, "");
}

/** The run of backticks or tildes with which a line opens a code block, if it does. */
export function fenceOf(line: string): string | undefined {
  return OPENING_FENCE.exec(contentOf(line))?.[0];
}

function closesFence(line: string, opening: string): boolean {
  const fence = fenceOf(opening) ?? "";
  const content = line.replace(/^[ >]*/, "");
  const indent = line.length - content.length;
  const isQuotedDeeper = line.slice(opening.indexOf(fence), indent).includes(">");
  return content.startsWith(fence) && /^(?:`+|~+)$/.test(content.trimEnd()) && !isQuotedDeeper;
}

/** Divides Markdown at blank lines, headings and code fences. */
export function readBlocks(markdown: string): Block[] {
  const blocks: Block[] = [];
  let lines: string[] = [];
  let inCode = false;
  let gap: string | undefined;

  function end(kind?: Block["kind"]): void {
    const isTable = TABLE_RULE.test(lines[1] ?? "");
    if (lines.length > 0) {
      blocks.push({ kind: kind ?? (isTable ? "table" : "text"), markdown: lines.join("\n"), gap });
      gap = lines[0]!.startsWith(">") ? "\n" : undefined;
    }
    lines = [];
    inCode = false;
  }

  for (const line of markdown.split(/\r?\n/)) {
    if (inCode) {
      lines.push(line);
      if (/```|~~~/.test(line) && closesFence(line, lines[0]!)) end("code");
    } else if (/^[\s>]*$/.test(line)) {
      end();
      gap = gap && line.startsWith(">") ? "\n>\n" : undefined;
    } else if (ALERT.test(line)) {
      end();
      lines.push(line);
      end();
    } else if (HEADING.test(line) || fenceOf(line) !== undefined) {
      end();
      lines.push(line);
      if (HEADING.test(line)) end("heading");
      else inCode = true;
    } else lines.push(line);
  }
  end(inCode ? "code" : undefined);
  return blocks;
}

/** TeX between dollar signs. Two prices are none, and nor is anything with Markdown in it. */
export const FORMULA = /\$\$[^$]{1,2000}\$\$|\$(?! )(?:\\.|(?!\*\*|~~|\]\()[^$\\`]){1,500}(?<! )\$(?!\d)/;

/** An escape, a code span, a formula, a link's destination, or a sign that only marks up. Lengths are bounded to stay linear. */
const INLINE_MARKUP = new RegExp(
  [
    /\\([!-/:-@[-`{-~])|(`{1,20})(?!`)(.{1,2000}?)\2(?!`)/.source,
    `(${FORMULA.source})`,
    /\]\((?:\\.|[^\s\\()]){0,9000}\)|!?\[|\*+|~~/.source,
  ].join("|"),
  "g",
);

function lineText(line: string, inTable: boolean): string {
  const content = contentOf(line)
    .replace(HEADING, "")
    .replace(/^\[[ x]\] /, "");
  if (/^\[![A-Z]+\]$/.test(content)) return content[2] + content.slice(3, -1).toLowerCase();
  const cells = inTable ? content.replace(/(?<!\\)\|/g, "").replaceAll("\\|", "|") : content;
  return cells
    .replace(
      INLINE_MARKUP,
      (_, escaped?: string, _ticks?: string, code?: string, formula?: string) => escaped ?? code ?? formula ?? "",
    )
    .replace(/ +/g, " ")
    .trim();
}

function blockText({ kind, markdown }: Block): string[] {
  const lines = markdown.split("\n");
  if (kind !== "code") {
    const isRule = (line: string): boolean => line === "---" || TABLE_RULE.test(line);
    return lines.map((line) => (isRule(line) ? "" : lineText(line, kind === "table"))).filter((line) => line !== "");
  }
  const opening = lines.shift()!;
  if (closesFence(lines.at(-1) ?? "", opening)) lines.pop();
  const prefix = new RegExp(`^[ >]{0,${opening.length - contentOf(opening).length}}`);
  return lines.map((line) => line.replace(prefix, ""));
}

/** Markdown as plain text, a block to a line. */
export function markdownText(markdown: string): string {
  return readBlocks(markdown).flatMap(blockText).join("\n");
}
