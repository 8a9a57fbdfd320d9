// Joins the compiled modules of the command into one file, which starts in a fraction of the time that hundreds take.
// It is CommonJS, since only there does a package stay unloaded until the module that needs it is.
import { build } from "esbuild";

await build({
  entryPoints: ["dist/cli/main.js"],
  // As deep as a module of dist/model, which finds package.json and dist/ from where it is.
  outfile: "dist/cli/dragline.cjs",
  format: "cjs",
  platform: "node",
  target: "node20",
  bundle: true,
  packages: "external",
  minifyWhitespace: true,
  lineLimit: 200,
  define: { "import.meta.url": "OWN_URL" },
  banner: { js: '"use strict";const OWN_URL=require("node:url").pathToFileURL(__filename).href;' },
});
