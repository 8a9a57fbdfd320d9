const STRING_COMMENT_OR_MARK = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\/\*[\s\S]*?\*\/|(?:\/\/|#).*|[{}:\n]/g;

/** The keys that come a second time in one object of a valid JSON text. Parsing keeps only their last values. */
export function* repeatedKeys(text: string): Iterable<{ key: string; line: number }> {
  const open: Set<string>[] = [];
  let [written, line] = ["", 1];
  for (const [token] of text.matchAll(STRING_COMMENT_OR_MARK)) {
    if (token.startsWith('"')) written = token;
    else if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (token !== ":") line += token.split("\n").length - 1;
    else {
      const key: string = JSON.parse(written);
      if (open.at(-1)!.has(key)) yield { key, line };
      open.at(-1)!.add(key);
    }
  }
}
