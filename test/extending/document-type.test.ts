// Adds the example's file and line to a copy of the build, since readers run in a process of their own.
import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "../support/web.js";

function extendedBuild(): string {
  const root = mkdtempSync(join(tmpdir(), "dragline-extended-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const name of ["dist", "package.json"]) cpSync(name, join(root, name), { recursive: true });
  symlinkSync(resolve("node_modules"), join(root, "node_modules"), "junction");

  const example = readFileSync("examples/extending/document-type.ts", "utf8");
  const { code } = transformSync(example.replaceAll("../../src/", "../../"), { loader: "ts" });
  writeFileSync(join(root, "dist/content/documents/gemtext.js"), code);
  const registry = join(root, "dist/content/documents/registry.js");
  const line = /gemtext: \{.*/.exec(example)![0];
  writeFileSync(registry, readFileSync(registry, "utf8").replace("REGISTRY = registry({", `$&${line}`));
  return root;
}

test("with one file and one line, a new type's links are followed and its text is found", async () => {
  const gemtext = (body: string) => ({ headers: { "content-type": "text/gemini" }, body });
  const web = await serve({
    "/": gemtext("# Shore\n=> pools.gmi Rock pools\n```\n=> drawing.gmi\n```"),
    "/pools.gmi": gemtext("# Pools\nA limpet clings to the rock."),
  });
  const cwd = extendedBuild();
  const dragline = async (...args: string[]): Promise<string> =>
    (await promisify(execFile)(process.execPath, ["dist/cli/main.js", ...args], { cwd })).stdout;

  await dragline("crawl", web.url(), "--no-external");
  expect(web.paths()).toEqual(["/", "/pools.gmi"]);
  const hit = JSON.parse(await dragline("search", "limpet type:gemtext", "--json"));
  expect(hit).toMatchObject({ url: web.url("/pools.gmi"), title: "Pools", type: "gemtext" });
  expect(await dragline("search", "--help")).toContain("gemtext");
});
