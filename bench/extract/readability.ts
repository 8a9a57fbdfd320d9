import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

export type Extractor = (html: string, url: string) => { text: string; markdown: string };

/** jsdom 26 runs on every Node version that dragline supports. */
const PEERS = ["@mozilla/readability@0.6.0", "turndown@7.2.0", "jsdom@26.1.0"];

interface PeerModules {
  jsdom: {
    JSDOM: new (html: string, options: object) => { window: { document: unknown; close(): void } };
    VirtualConsole: new () => object;
  };
  "@mozilla/readability": {
    Readability: new (document: unknown) => { parse(): { content: string; textContent: string } | null };
  };
  turndown: new () => { turndown(html: string): string };
}

/** Installs the peers outside the project, once, so that they are not among its dependencies. */
function installPeers(): string {
  const folder = join(tmpdir(), "dragline-bench-extract");
  const marker = join(folder, PEERS.join("+").replaceAll("/", "-"));
  if (existsSync(marker)) return folder;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "private": true }\n');
  console.error(`Installing ${PEERS.join(", ")} in ${folder}`);
  execFileSync("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", ...PEERS], {
    cwd: folder,
    stdio: ["ignore", "ignore", "inherit"],
    shell: process.platform === "win32",
  });
  writeFileSync(marker, "");
  return folder;
}

/** Readability on jsdom, then turndown. By default jsdom runs no scripts and fetches nothing. */
export function loadReadability(): Extractor {
  const load: <Name extends keyof PeerModules>(name: Name) => PeerModules[Name] = createRequire(
    join(installPeers(), "package.json"),
  );
  const { JSDOM, VirtualConsole } = load("jsdom");
  const { Readability } = load("@mozilla/readability");
  const converter = new (load("turndown"))();
  return (html, url) => {
    const { window } = new JSDOM(html, { url, virtualConsole: new VirtualConsole() });
    const article = new Readability(window.document).parse();
    window.close();
    return { text: article?.textContent ?? "", markdown: converter.turndown(article?.content ?? "") };
  };
}
