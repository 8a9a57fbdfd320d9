import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import { expect } from "vitest";
import { tempFolder } from "../support/workspace.js";

/** A copy of the build with one more file, which is an example, and one edit of the registry. Paths are within dist/. */
export function extendedBuild(example, file, registry, edit) {
  const cwd = tempFolder();
  for (const name of ["dist", "package.json"]) cpSync(name, join(cwd, name), { recursive: true });
  symlinkSync(resolve("node_modules"), join(cwd, "node_modules"), "junction");

  const source = readFileSync(`examples/extending/${example}.ts`, "utf8");
  const toTop = `${posix.relative(dirname(file), ".")}/`;
  mkdirSync(join(cwd, "dist", dirname(file)), { recursive: true });
  writeFileSync(join(cwd, "dist", file), transformSync(source.replaceAll("../../src/", toTop), { loader: "ts" }).code);
  const before = readFileSync(join(cwd, "dist", registry), "utf8");
  expect(edit(before, source)).not.toBe(before);
  writeFileSync(join(cwd, "dist", registry), edit(before, source));

  const node = (...args) => promisify(execFile)(process.execPath, args, { cwd });
  return { cwd, node, dragline: (...args) => node("dist/cli/main.js", ...args) };
}
