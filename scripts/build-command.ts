// Joins the compiled modules of the command into fewer files, as CommonJS, which Node loads in about half the time.
// Each file is still read only when a command needs it.
import { chmodSync } from "node:fs";
import { build } from "rolldown";
import { writeLicences } from "./licences.js";

/**
 * Most commands need these, and their two dozen files take longer to find than to read. The JavaScript of
 * better-sqlite3 must match its installed native module, so package.json names one exact version.
 */
const BUNDLED = ["commander", "better-sqlite3", "entities/decode"];

const { output } = await build({
  input: { dragline: "dist/cli/main.js" },
  platform: "node",
  external: (id) => !BUNDLED.includes(id) && !/^([./]|dist\/|[A-Z]:)/.test(id),
  checks: { ineffectiveDynamicImport: false },
  output: {
    // As deep as dist/model, whose modules find package.json and dist/ from where they are.
    dir: "dist/command",
    format: "cjs",
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
    comments: false,
    cleanDir: true,
  },
});
writeLicences(
  "dist/command",
  output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : [])),
);
chmodSync(`dist/command/${output[0].fileName}`, 0o755);
