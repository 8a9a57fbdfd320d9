import { readdirSync, readFileSync, writeFileSync } from "node:fs";

/** Writes the licences of the packages that a bundle's input files came from into its folder. */
export function writeLicences(bundleFolder: string, inputs: readonly string[]): void {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/[^/]+/.exec(path.replaceAll("\\", "/")) ?? []));
  const notices = [...packages].sort().map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split("/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
  });
  writeFileSync(`${bundleFolder}/LICENSES.txt`, notices.join("\n\n"));
}
