/** The position of the first `separator` from `start` on that is outside a quoted string, or the value's length. */
export function findUnquoted(value: string, separator: string, start: number): number {
  let quoted = false;
  for (let position = start; position < value.length; position++) {
    const character = value[position];
    if (character === '"') quoted = !quoted;
    else if (quoted && character === "\\") position++;
    else if (!quoted && character === separator) return position;
  }
  return value.length;
}

export function splitUnquoted(value: string, separator: string): string[] {
  const pieces: string[] = [];
  for (let start = 0; start <= value.length; ) {
    const end = findUnquoted(value, separator, start);
    pieces.push(value.slice(start, end));
    start = end + 1;
  }
  return pieces;
}

/** The `; name=value` parameters of a header (RFC 9110 §5.6.6) by lower-case name. The first of a name counts. */
export function parseParameters(text: string): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const parameter of splitUnquoted(text, ";")) {
    const equals = parameter.indexOf("=");
    if (equals < 0) continue;
    const name = parameter.slice(0, equals).trim().toLowerCase();
    const value = unquote(parameter.slice(equals + 1).trim());
    if (value !== "" && !parameters.has(name)) parameters.set(name, value);
  }
  return parameters;
}

function unquote(value: string): string {
  if (!value.startsWith('"')) return value;
  let end = 1;
  while (end < value.length && value[end] !== '"') end += value[end] === "\\" ? 2 : 1;
  return value.slice(1, end).replace(/\\(.)/gs, "$1");
}
