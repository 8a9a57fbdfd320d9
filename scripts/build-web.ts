// Bundles src/web into dist/web, with the licences of the packages that went into it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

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

const packages = new Set(Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/[^/]+/.exec(path) ?? []));
const notices = [...packages].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
});
writeFileSync("dist/web/LICENSES.txt", notices.join("\n\n"));
