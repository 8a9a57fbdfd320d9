// Installs dragline outside the checkout, as a user would, and uses it: the command, the page and the library.
// CONTRIBUTING.md explains the flags.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { parseArgs, promisify } from "node:util";
import { serveExample } from "./example-server.js";

/** Such as one about a deprecated API, which a user would see. */
const NODE_WARNING = /^\(node:\d+\)/m;

const { values } = parseArgs({
  options: { from: { type: "string", default: "pack" }, clean: { type: "boolean" }, node: { type: "string" } },
});
assert.match(values.from, /^(pack|git)$/, "--from is pack or git.");
const nodeFolder = values.node && resolve(values.node);
assert.ok(!nodeFolder || existsSync(join(nodeFolder, "node")), "--node is the folder that holds node and npm.");
/** The checkout's SQLite binary fits no other Node, and without install scripts npm would not build from git. */
const isClean = values.clean || nodeFolder !== undefined || values.from === "git";
const checkout = process.cwd();
const project = mkdtempSync(join(tmpdir(), "dragline-package-"));
const path = [join(project, "node_modules/.bin"), nodeFolder ?? [], process.env.PATH!].flat().join(delimiter);
// `npm run` passes its own settings down, among them the checkout as the project.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(config_local_prefix|package|lifecycle)/.test(name),
);
const env: NodeJS.ProcessEnv = { ...Object.fromEntries(inherited), PATH: path };
if (nodeFolder && existsSync(join(nodeFolder, "../include/node"))) env.npm_config_nodedir = resolve(nodeFolder, "..");

async function run(program: string, ...args: string[]): Promise<string> {
  const { stdout, stderr } = await promisify(execFile)(program, args, { cwd: project, env, maxBuffer: 1e8 });
  if (program !== "npm") assert.doesNotMatch(stderr, NODE_WARNING);
  return stdout;
}

async function install(): Promise<void> {
  const manifest = { private: true, type: "module", allowScripts: { "better-sqlite3": true } };
  writeFileSync(join(project, "package.json"), JSON.stringify(manifest));
  let source = `git+${pathToFileURL(checkout)}`;
  if (values.from === "pack") {
    await run("npm", "pack", checkout, "--pack-destination", project);
    source = `./${readdirSync(project).find((name) => name.endsWith(".tgz"))}`;
  }
  await run(
    "npm",
    "install",
    "--no-audit",
    source,
    "@types/node@20",
    "sqlite-vec",
    ...(isClean ? [] : ["--ignore-scripts"]),
  );
  const binary = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";
  if (!isClean) cpSync(join(checkout, binary), join(project, binary));
}

async function tryCommand(origin: string): Promise<void> {
  assert.match(await run("dragline", "scrape", `${origin}tides.html`), /^# Picking a tide/);
  await run("dragline", "crawl", origin, "--threads", "2");
  assert.match(await run("dragline", "search", "borrowed shells"), /hermit-crab/);
  assert.match(await run("dragline", "verify"), /agree/);
  const server = spawn("dragline", ["serve", "--port", "0"], { cwd: project, env });
  const [ended, complaints] = [once(server, "exit"), text(server.stderr)];
  try {
    const said = String(await Promise.race([once(server.stdout, "data"), complaints]));
    const [address] = /http:\/\/[\d.:]+/.exec(said) ?? assert.fail(`serve did not start: ${said}`);
    const page = await (await fetch(address)).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)![1]!, address));
    assert.match(`${script.status} ${script.headers.get("content-type")}`, /^200 .*javascript/);
  } finally {
    server.kill();
    await ended;
  }
  assert.doesNotMatch(await complaints, NODE_WARNING);
  rmSync(join(project, "crawl"), { recursive: true });
}

/** The examples are the TypeScript programs. */
async function tryLibrary(origin: string): Promise<void> {
  for (const name of readdirSync("examples").filter((each) => /\.ts$|^vector-store$/.test(each)))
    cpSync(join("examples", name), join(project, name), { recursive: true });
  const compilerOptions = { strict: true, module: "NodeNext", target: "ES2023", types: ["node"], outDir: "built" };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["*.ts", "vector-store"] }));
  await run(join(checkout, "node_modules/.bin/tsc"));
  const example = (name: string, ...args: string[]): Promise<string> =>
    run("node", `built/${name}.js`, origin, ...args);
  assert.match(await example("titles"), /creatures\/limpet\.html \S/);
  assert.match(await example("retrieval", "borrowed shells"), /^--- .*hermit-crab/);
  assert.match(await example("vector-store/ask", "borrowed shells"), /^\d+ embedded, 0 deleted\n--- .*hermit-crab/);
  assert.match(await example("vector-store/ask", "borrowed shells"), /^0 embedded, 0 deleted\n/);
  assert.match(await example("watch"), /^Watching \d+ URLs\.\n$/);
  assert.match(await example("own-rules"), /^(?!.*night).*creatures.*max-pages/s);
  await assert.rejects(example("broken-links"), { code: 1, stdout: /:\d+ error: / });
}

const site = await serveExample();
try {
  await install();
  await tryCommand(`${site.origin}/`);
  await tryLibrary(`${site.origin}/`);
  console.log(`Installed from ${values.from} on Node ${(await run("node", "--version")).trim()}, and it works.`);
} finally {
  site.close();
  rmSync(project, { recursive: true, force: true });
}
