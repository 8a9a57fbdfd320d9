// Bundles src/web into dist/web, with the licences of the packages that went into it.
import { build } from "esbuild";
import { writeLicences } from "./licences.js";

const { metafile } = await build({
  entryPoints: [
    { in: "src/web/main.tsx", out: "app" },
    { in: "src/web/styles/all.css", out: "app" },
    "src/web/index.html",
    "src/web/icon.svg",
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist/web",
  tsconfig: "tsconfig.web.json",
  format: "esm",
  bundle: true,
  minify: true,
  metafile: true,
  banner: { js: "/* The licences of the bundled packages are in LICENSES.txt. */" },
});
writeLicences("dist/web", Object.keys(metafile.inputs));
