// Fails if an import in src/ points up or across the layers of docs/architecture.md, or if a pure folder does I/O.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** From the top down. A folder may import from those on later lines only. */
const LAYERS = [
  ["cli"],
  ["server"],
  ["index"],
  ["library"],
  ["cluster"],
  ["engine", "export", "reports", "settings"],
  ["frontier", "search", "recrawl", "inputs"],
  ["fetch", "archive", "store"],
  ["threads"],
  ["guards", "extract", "topic"],
  ["parse", "robots"],
  ["url"],
  ["model"],
];

const PURE = /^(url|robots|parse|extract|guards|topic|model)\/(?!documents\/isolat)/;
const IO = /^node:(fs|http|https|tls|dns|dgram|child_process|worker_threads)\b/;
const API_TYPES = /^import type [^;]+ from "[./]+server\/api\/\w+\.js";/gm;
const IMPORT = /(?:\bfrom|\bimport)\s*\(?\s*"([^"\n]+)"/g;

const targetOf = (file: string, specifier: string): string => posix.join(posix.dirname(file), specifier);
const folderOf = (path: string): string => path.split(/[/.]/)[0]!;
const layerOf = (path: string): number => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));

/** The page runs in a browser, and takes nothing from the rest but the API's types. */
function faultsOfPage(file: string): string[] {
  const code = readFileSync(`src/${file}`, "utf8").replace(API_TYPES, "");
  return [...code.matchAll(IMPORT)]
    .filter(([, specifier = ""]) => specifier.startsWith(".") && folderOf(targetOf(file, specifier)) !== "web")
    .map(([, specifier]) => `src/${file} imports ${specifier}, but may know only the types of src/server/api.`);
}

function faultsOf(file: string): string[] {
  if (folderOf(file) === "web") return faultsOfPage(file);
  if (layerOf(file) < 0) return [`src/${file} is in no layer. Add its folder to scripts/check-imports.ts.`];
  return [...readFileSync(`src/${file}`, "utf8").matchAll(IMPORT)].flatMap(([, specifier = ""]) => {
    if (PURE.test(file) && IO.test(specifier)) return `src/${file} must do no I/O, but imports ${specifier}.`;
    if (!specifier.startsWith(".")) return [];
    const target = targetOf(file, specifier);
    const allowed = folderOf(target) === folderOf(file) || layerOf(target) > layerOf(file);
    return allowed ? [] : `src/${file} imports ${specifier}, which is not below it.`;
  });
}

const files = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => /\.tsx?$/.test(file) && !/\.test\.ts$|\/testing\//.test(file));
const faults = files.flatMap(faultsOf);
console.log(faults.join("\n") || `Imports point one way in all ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;
