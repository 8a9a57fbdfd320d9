// Crawls the example site into a temporary folder, and shows what the crawl can then answer.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { serveExample } from "./example-server.js";

const COMMAND = fileURLToPath(new URL("../dist/command/dragline.cjs", import.meta.url));

const folder = mkdtempSync(join(tmpdir(), "dragline-demo-"));
const site = await serveExample();

async function show(purpose: string, ...args: string[]): Promise<void> {
  console.log(`\n# ${purpose}\n$ dragline ${args.join(" ")}`);
  const [code] = await once(spawn(process.execPath, [COMMAND, ...args], { cwd: folder, stdio: "inherit" }), "exit");
  if (code !== 0) throw new Error(`dragline ${args[0]} ended with code ${code}.`);
}

try {
  await show("Crawl a small site that is served from examples/site.", "crawl", `${site.origin}/`);
  await show("What does the crawl hold?", "status");
  await show("Every URL that it knows, with a redirect and a broken link among them.", "pages");
  await show("Why was this page left out?", "why", `${site.origin}/drafts/survey.html`);
  await show("And which page has the broken link?", "why", `${site.origin}/creatures/mermaid.html`);
  await show("Search it. The index is built the first time that it is needed.", "search", "borrowed shells");
} finally {
  site.close();
  rmSync(folder, { recursive: true, force: true });
}
