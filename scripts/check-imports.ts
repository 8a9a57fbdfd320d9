// Fails if an import in src/ goes against the layout of docs/internals/architecture.md, or if a pure folder does I/O.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";

/** From the top down. A folder may import from those on later lines only. */
const LAYERS = [
  ["cli"],
  ["server"],
  ["index"],
  ["api"],
  ["products"],
  ["features"],
  ["core"],
  ["net", "warc", "store"],
  ["threads"],
  ["content"],
  ["url"],
  ["model"],
];

/** What some folders may import, of all that lies below them. */
const ONLY: Record<string, readonly string[]> = {
  cli: ["server", "index", "api", "url", "model"],
  server: ["index", "api", "url", "model"],
  products: ["core", "net", "warc", "store", "threads", "content", "url", "model"],
};

const PURE = /^(url|content|model)\/(?!documents\/(isolat|pdf\.ts)|html\/machine)/;
const IO = /^node:(fs|http|https|tls|dns|dgram|child_process|worker_threads)\b/;
const API_TYPES = /^import type [^;]+ from "[./]+server\/api\/[\w-]+\.js";/gm;
const IMPORT = /(?:\bfrom|\bimport)\s*\(?\s*"([^"\n]+)"/g;

const targetOf = (file: string, specifier: string): string => posix.join(posix.dirname(file), specifier);
const folderOf = (path: string): string => path.split(/[/.]/)[0]!;
const layerOf = (path: string): number => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));
const featureOf = (path: string): string | undefined => /^features\/([\w-]+)/.exec(path)?.[1];

/** The page runs in a browser, and takes nothing from the rest but the API's types. */
function errorsOfPage(file: string): string[] {
  const code = readFileSync(`src/${file}`, "utf8").replace(API_TYPES, "");
  return [...code.matchAll(IMPORT)]
    .filter(([, specifier = ""]) => specifier.startsWith(".") && folderOf(targetOf(file, specifier)) !== "web")
    .map(([, specifier]) => `src/${file} imports ${specifier}, but may know only the types of src/server/api.`);
}

function objection(file: string, target: string): string | undefined {
  const [own, other] = [folderOf(file), folderOf(target)];
  if (own === other) return featureOf(file) === featureOf(target) ? undefined : "which is another feature's";
  if (layerOf(target) <= layerOf(file)) return "which is not below it";
  return ONLY[own]?.includes(other) === false ? `but may know only ${ONLY[own].join(", ")}` : undefined;
}

function errorsOf(file: string): string[] {
  if (folderOf(file) === "web") return errorsOfPage(file);
  if (layerOf(file) < 0) return [`src/${file} is in no layer. Add its folder to scripts/check-imports.ts.`];
  return [...readFileSync(`src/${file}`, "utf8").matchAll(IMPORT)].flatMap(([, specifier = ""]) => {
    if (PURE.test(file) && IO.test(specifier)) return `src/${file} must do no I/O, but imports ${specifier}.`;
    const cause = specifier.startsWith(".") && objection(file, targetOf(file, specifier));
    return cause ? `src/${file} imports ${specifier}, ${cause}.` : [];
  });
}

const files = readdirSync("src", { recursive: true, encoding: "utf8" })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => /\.tsx?$/.test(file) && !/\.test\.ts$/.test(file));
const errors = files.flatMap(errorsOf);
console.log(errors.join("\n") || `Imports point one way in all ${files.length} files.`);
process.exitCode = errors.length > 0 ? 1 : 0;
