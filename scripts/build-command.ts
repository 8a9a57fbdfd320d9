// Joins the compiled modules of the command into fewer files, as CommonJS, which Node loads in about half the time.
// Each file is still read only when a command needs it.
import { chmodSync } from "node:fs";
import { resolve } from "node:path";
import { build, type ChunkingContext } from "rolldown";
import { writeLicences } from "./licences.js";

/**
 * Most commands need these, and their two dozen files take longer to find than to read. The JavaScript of
 * better-sqlite3 must match its installed native module, so package.json names one exact version.
 */
const BUNDLED = ["commander", "better-sqlite3", "entities/decode"];

/** What these need is loaded by commands that read a crawl and no page, and must not bring more with it. */
const READING = ["api/storage.js", "api/site.js", "api/settings/credentials.js", "api/settings/stored.js"];
/** Left to the bundler, what it takes to fetch a page and to extract it lies in fifty files, each of which takes time. */
const PARTS = { fetch: "api/scrape/page-fetcher.js", extract: "content/extract/page.js" };

const imports = new Map<string, Set<string>>();

/** A module of dist/ and all that is loaded with it. */
function loadedWith(path: string, context: ChunkingContext): Set<string> {
  if (imports.has(path)) return imports.get(path)!;
  const ids = new Set([resolve("dist", path)]);
  for (const id of ids) for (const next of context.getModuleInfo(id)?.importedIds ?? []) ids.add(next);
  imports.set(path, ids);
  return ids;
}

function partOf(id: string, context: ChunkingContext): string | null {
  const needs = (path: string): boolean => loadedWith(path, context).has(id);
  if (needs("cli/main.js")) return "main";
  const parts = Object.entries(PARTS).flatMap(([name, path]) => (needs(path) ? name : []));
  return parts.length === 0 || READING.some(needs) ? null : parts.join("-");
}

const { output } = await build({
  input: { dragline: "dist/cli/main.js" },
  platform: "node",
  external: (id) => !BUNDLED.includes(id) && !/^([./]|dist\/|[A-Z]:)/.test(id),
  preserveEntrySignatures: false,
  checks: { ineffectiveDynamicImport: false },
  output: {
    // As deep as dist/model, whose modules find package.json and dist/ from where they are.
    dir: "dist/command",
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
    codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: partOf, debugName: "parts" }] },
    comments: false,
    cleanDir: true,
  },
});
writeLicences(
  "dist/command",
  output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : [])),
);
chmodSync(`dist/command/${output[0].fileName}`, 0o755);
