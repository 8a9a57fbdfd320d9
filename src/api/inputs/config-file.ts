import { createRequire } from "node:module";
import { InputError } from "../../model/errors.js";
import { parseJsonText } from "./json-text.js";
import { decodeTextFile } from "./text-file.js";

const require = createRequire(import.meta.url);

const EXAMPLE = 'Write one on each line, as in "depth: 3", or as JSON: {"depth": 3}.';
const LEADING_COMMENT = /\s*(?:(?:\/\/|#).*|\/\*[\s\S]*?\*\/)/gy;

/** The settings in a JSON or YAML file, as written. Their names and values are not checked here. */
export function parseConfigFile(bytes: Uint8Array, name: string): Record<string, unknown> {
  // Text that was copied from a web page has no-break spaces where YAML needs plain ones.
  const text = decodeTextFile(bytes, name, "JSON or YAML").replaceAll("\u00a0", " ");
  const assignment = /^(?:\[[\w.-]+\]\s+)?[\w-]+ *=/.test(text.replace(/^[#;].*/gm, "").trimStart());
  if (assignment) throw new InputError(`${name} has settings in TOML or INI form. ${EXAMPLE}`);

  const start = text.replace(LEADING_COMMENT, "").trimStart();
  const isJson = start.startsWith("{") && !/\.ya?ml$/i.test(name);
  const refuseRepeat = (_key: string, line: number): never => {
    throw new InputError(`${name}, line ${line}: ${ADVICE.get("DUPLICATE_KEY")}.`);
  };
  const settings = start === "" ? null : isJson ? parseJsonText(text, name, refuseRepeat) : parseYaml(text, name);
  if (settings === null) throw new InputError(`${name} holds no settings. ${EXAMPLE}`);
  if (Object.getPrototypeOf(settings) !== Object.prototype) {
    const found = Array.isArray(settings) ? "a list" : "plain text";
    throw new InputError(`${name} holds ${found}, not named settings. ${EXAMPLE}`);
  }
  return settings as Record<string, unknown>;
}

function parseYaml(text: string, name: string): unknown {
  const { LineCounter, parseAllDocuments, visit } = require("yaml") as typeof import("yaml");
  const lineCounter = new LineCounter();
  const invalid = (offset: number, problem: string): InputError =>
    new InputError(`${name}, line ${lineCounter.linePos(offset).line}: not valid YAML: ${problem}.`);

  // Pretty errors would quote the line, which may hold a password.
  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, merge: true, logLevel: "silent" });
  let settings: unknown = null;
  for (const document of documents) {
    // An unknown tag is only a warning to YAML, but it means that a value such as `!secret` has been lost.
    const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (error) throw invalid(error.pos[0], ADVICE.get(error.code) ?? USUAL_ADVICE);
    let value: unknown;
    const anchors = new Set<string | undefined>();
    try {
      visit(document, {
        Collection: (_, { anchor }) => void anchors.add(anchor),
        Scalar(_, node) {
          anchors.add(node.anchor);
          // As numbers, a header's 007 would lose its zeros, and 10.000 pages would be ten.
          if (/^[\d.]+$/.test(node.source ?? "") && String(node.value) !== node.source) node.value = node.source;
        },
        Alias(_, { source, range }) {
          if (!anchors.has(source)) throw invalid(range![0], ADVICE.get("BAD_ALIAS")!);
        },
      });
      value = document.toJS();
    } catch (cause) {
      throw cause instanceof InputError ? cause : invalid(0, "its aliases expand too far");
    }
    if (value !== null && settings !== null)
      throw invalid(document.range[0], "a second document begins; remove the ---");
    settings ??= value;
  }
  return settings;
}

/** By the parser's codes. Its own messages may quote a value. */
const ADVICE = new Map([
  ["BAD_DQ_ESCAPE", "write a backslash as \\\\, or use single quotes"],
  ["BAD_INDENT", "check the indentation, and close each bracket"],
  ["BAD_SCALAR_START", "put quotes around a value that begins with a sign such as @, % or `"],
  ["MISSING_CHAR", 'close each quote and bracket, and write a setting as "name: value"'],
  ["MULTILINE_IMPLICIT_KEY", 'write a setting as "name: value", with a space after the colon'],
  ["BAD_ALIAS", "put quotes around a value that begins with *"],
  ["TAG_RESOLVE_FAILED", "put quotes around a value that begins with !"],
  ["BLOCK_AS_IMPLICIT_KEY", 'check the indentation, and put quotes around a value that holds ": "'],
  ["DUPLICATE_KEY", "this setting is given twice; keep one, or make it a list"],
  ["TAB_AS_INDENT", "indent with spaces, not tabs"],
]);
const USUAL_ADVICE = "check the indentation, and put quotes around a value with special characters";
