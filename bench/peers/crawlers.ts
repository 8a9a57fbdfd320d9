// How each crawler is run. The doc sites link to public hosts, so each is held to the seed's server by its own
// settings. All keep 16 requests in flight, as dragline does on loopback, and store every page's body.

import { fileURLToPath } from "node:url";
import type { ServedSite } from "../support/doc-sites.js";
import { draglineCommand, draglineVersion } from "../support/dragline.js";
import { installPeer } from "../support/npm-cache.js";
import { type Command, findProgram, missingPackage, outputOf } from "../support/programs.js";

/** From a URL to stored pages, to a folder of Markdown, or to the first hit of a search. */
export const JOBS = ["crawl", "markdown", "search"] as const;
export type Job = (typeof JOBS)[number];

export interface Crawler {
  name: string;
  version: string;
  /** The command that crawls a site into the empty folder `out`. */
  command(site: ServedSite, out: string): Command;
  /** The command that does the rest of a job in that folder, for a crawler that has one. */
  after?(job: Exclude<Job, "crawl">, site: ServedSite, out: string): Promise<Command>;
  goodExitCodes?: number[];
}

const CONCURRENCY = "16";
const CRAWLEE_VERSION = "3.18.1";
const MDREAM_VERSION = "1.7.2";
const QUERY = "hash map";

const besideThisFile = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

export function dragline(name = "dragline", flags: string[] = []): Crawler {
  // These come last, so that no variant's flags can let the crawl off the machine.
  const fixed = ["--quiet", "--no-external", "--render", "never"];
  return {
    name,
    version: draglineVersion(),
    command: ({ seed, depth }, out) =>
      draglineCommand("crawl", seed, ...(depth ? ["--depth", `${depth}`] : []), ...flags, ...fixed, "--dir", out),
    async after(job, _, out) {
      const words = job === "search" ? ["search", QUERY] : ["export", "markdown", "--out", "markdown"];
      return draglineCommand(...words, "--quiet", "--dir", out);
    },
  };
}

async function wget2(): Promise<Crawler> {
  const program = findProgram("wget2", "wget2");
  const scope = ["--no-span-hosts", "--max-redirect=0", "--no-proxy", "--no-ocsp", "--no-hsts", "--no-hpkp"];
  const pagesOnly = ["--reject-regex", String.raw`\.(css|js|svg|png|gif|jpg)$`];
  const speed = [`--max-threads=${CONCURRENCY}`, "--no-tcp-fastopen", "--quiet"];
  const flags = ["--recursive", ...scope, ...pagesOnly, ...speed];
  return {
    name: "wget2",
    version: `wget2 ${/\d+\.[\d.]+/.exec(await outputOf([program, "--version"]))}`,
    command: ({ seed, depth }, out) => [program, ...flags, `--level=${depth ?? 0}`, `--directory-prefix=${out}`, seed],
    async after(job, { seed }) {
      const installed = await installPeer(`mdream@${MDREAM_VERSION}`, `@mdream/rust-linux-x64-gnu@${MDREAM_VERSION}`);
      return [process.execPath, besideThisFile("mdream.mjs"), installed, job, seed, QUERY];
    },
    // 8 means that some link led to a 404.
    goodExitCodes: [0, 8],
  };
}

async function crawlee(): Promise<Crawler> {
  const installed = await installPeer(`@crawlee/cheerio@${CRAWLEE_VERSION}`);
  return {
    name: "Crawlee",
    version: `Crawlee ${CRAWLEE_VERSION}`,
    command: ({ seed }, out) => [process.execPath, besideThisFile("crawlee.mjs"), installed, seed, out, CONCURRENCY],
  };
}

async function scrapy(): Promise<Crawler> {
  // Debian's packages are visible to Debian's interpreter, which need not be the first on the PATH.
  const python = findProgram("/usr/bin/python3", "python3-scrapy");
  const version = await outputOf([python, "-c", "import scrapy; print(scrapy.__version__)"]).catch(() => {
    throw missingPackage("Scrapy", "python3-scrapy");
  });
  return {
    name: "Scrapy",
    version: `Scrapy ${version}`,
    command: ({ seed }, out) => [python, besideThisFile("scrapy_spider.py"), seed, out, CONCURRENCY],
  };
}

/** Each checks that its crawler is there, or installs it. */
export const CRAWLERS = { dragline: async (): Promise<Crawler> => dragline(), wget2, crawlee, scrapy };
