import { existsSync } from "node:fs";
import { chmod, mkdir, readdir, readFile, symlink, truncate, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { gunzipSync, gzip } from "node:zlib";
import { tempFolder } from "./cleanup.js";
import { cpuSecondsOf } from "./measure.js";
import { findProgram, missingPackage, outputOf, type Started, start } from "./programs.js";

export interface DocSite {
  root: string;
  debianPackage: string;
  /** How far from the seed its pages are, if its other links lead nowhere. */
  depth?: number;
}

export const DOC_SITES = {
  jdk: { root: "/usr/share/doc/openjdk-17-jre-headless/api", debianPackage: "openjdk-17-doc" },
  postgres: { root: "/usr/share/doc/postgresql-doc-15/html", debianPackage: "postgresql-doc-15" },
} satisfies Record<string, DocSite>;

/** Real pages of many sites, from a folder of `NAME.html.gz`, under one index. */
export async function siteOfPages(folder: string): Promise<DocSite> {
  const root = tempFolder("pages").path;
  await chmod(root, 0o755);
  const names = (await readdir(folder)).filter((name) => name.endsWith(".html.gz")).map((name) => name.slice(0, -3));
  if (names.length === 0) throw new Error(`${folder} holds no NAME.html.gz`);
  for (const name of names) await writeFile(join(root, name), gunzipSync(await readFile(join(folder, `${name}.gz`))));
  await writeFile(join(root, "index.html"), names.map((name) => `<a href="${name}">${name}</a>\n`).join(""));
  return { root, debianPackage: "", depth: 1 };
}

export const ENCODINGS = ["plain", "gzip"] as const;
export type Encoding = (typeof ENCODINGS)[number];

export interface Traffic {
  /** Distinct HTML files that were served with status 200. */
  pages: number;
  bodyBytes: number;
  /** nginx's own CPU time. */
  serverSeconds: number;
}

export interface ServedSite {
  seed: string;
  depth?: number;
  /** What nginx has logged since the previous call. */
  takeTraffic(): Promise<Traffic>;
  stop(): Promise<void>;
}

const findNginx = (): string => findProgram("nginx", "nginx-light");

export async function nginxVersion(): Promise<string> {
  return `nginx ${/[\d.]+/.exec(await outputOf([findNginx(), "-v"]))}`;
}

export function requireSite({ root, debianPackage }: DocSite): void {
  if (!existsSync(join(root, "index.html"))) throw missingPackage(root, debianPackage);
}

/** Serves a site from nginx on loopback. With "gzip", pages are compressed ahead, so serving them costs no more. */
export async function serveSite(site: DocSite, encoding: Encoding): Promise<ServedSite> {
  requireSite(site);
  const program = findNginx();
  const folder = tempFolder("nginx");
  // Started by root, nginx reads files as another user.
  await chmod(folder.path, 0o755);
  const root = encoding === "gzip" ? await gzippedTwin(site.root, join(folder.path, "site")) : site.root;
  const port = await freePort();
  await writeFile(join(folder.path, "nginx.conf"), configuration(root, port, encoding));
  const nginx = start([program, "-p", folder.path, "-c", "nginx.conf", "-e", "stderr"]);
  const pidFile = join(folder.path, "nginx.pid");
  await untilListening(nginx, pidFile);
  let secondsBefore = 0;
  const takeTraffic = async (): Promise<Traffic> => {
    const serverSeconds = cpuSecondsOf(Number(await readFile(pidFile, "utf8"))) - secondsBefore;
    secondsBefore += serverSeconds;
    return { ...(await takeLog(join(folder.path, "access.log"))), serverSeconds };
  };
  return {
    seed: `http://127.0.0.1:${port}/index.html`,
    depth: site.depth,
    takeTraffic,
    stop: () => nginx.stop().then(folder.remove),
  };
}

function configuration(root: string, port: number, encoding: Encoding): string {
  const tempPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path temp;`);
  return `daemon off;
pid nginx.pid;
error_log stderr crit;
events { worker_connections 8192; }
http {
  include /etc/nginx/mime.types;
  ${tempPaths.join("\n  ")}
  log_format brief '$status $body_bytes_sent $uri';
  access_log access.log brief;
  sendfile on;
  keepalive_requests 1000000;
  server {
    listen 127.0.0.1:${port};
    root "${root}";
    gzip_static ${encoding === "gzip" ? "on" : "off"};
  }
}
`;
}

/** A tree of links to a site's files, with a compressed copy beside each page. */
async function gzippedTwin(root: string, twin: string): Promise<string> {
  const compress = promisify(gzip);
  const entries = await readdir(root, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => !entry.isDirectory()).values();
  const work = async (): Promise<void> => {
    for (const file of files) {
      const original = join(file.parentPath, file.name);
      const link = join(twin, original.slice(root.length));
      await mkdir(dirname(link), { recursive: true });
      await symlink(original, link);
      if (file.name.endsWith(".html")) await writeFile(`${link}.gz`, await compress(await readFile(original)));
    }
  };
  await Promise.all(Array.from({ length: 4 }, work));
  return twin;
}

function freePort(): Promise<number> {
  return new Promise((resolve, reject) => {
    const server = createServer().on("error", reject);
    server.listen(0, "127.0.0.1", () => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });
}

/** nginx writes its pid file once the port is its own, so no crawler can be sent to somebody else's server. */
async function untilListening(nginx: Started, pidFile: string): Promise<void> {
  for (let tries = 0; tries < 200; tries++) {
    if (await Promise.race([nginx.ended, sleep(50)])) break;
    if (existsSync(pidFile)) return;
  }
  throw new Error(`nginx did not start\n${(await nginx.stop()).output}`);
}

async function takeLog(log: string): Promise<Omit<Traffic, "serverSeconds">> {
  const pages = new Set<string>();
  let bodyBytes = 0;
  for (const [, status, bytes, path] of (await readFile(log, "utf8")).matchAll(/^(\d+) (\d+) (.*)$/gm)) {
    bodyBytes += Number(bytes);
    if (status === "200" && path!.endsWith(".html")) pages.add(path!);
  }
  await truncate(log);
  return { pages: pages.size, bodyBytes };
}
