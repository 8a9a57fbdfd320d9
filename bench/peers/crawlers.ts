// How each crawler is run. The doc sites link to public hosts, so each is held to the seed's server by its own
// settings. All keep 16 requests in flight, as dragline does on loopback, and store every page's body.
import { fileURLToPath } from "node:url";
import { draglineCommand, draglineVersion } from "../support/dragline.js";
import { installPeer } from "../support/npm-cache.js";
import { type Command, findProgram, missingPackage, outputOf } from "../support/programs.js";

export interface Crawler {
  name: string;
  version: string;
  /** The command that crawls `seed` into the empty folder `out`. */
  command(seed: string, out: string): Command;
  goodExitCodes?: number[];
}

const CONCURRENCY = "16";
const CRAWLEE_VERSION = "3.18.1";

const besideThisFile = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

export function dragline(name = "dragline", flags: string[] = []): Crawler {
  // These come last, so that no variant's flags can let the crawl off the machine.
  const fixed = ["--quiet", "--no-external", "--render", "never"];
  return {
    name,
    version: draglineVersion(),
    command: (seed, out) => draglineCommand("crawl", seed, ...flags, ...fixed, "--dir", out),
  };
}

async function wget2(): Promise<Crawler> {
  const program = findProgram("wget2", "wget2");
  const scope = ["--no-span-hosts", "--max-redirect=0", "--no-proxy", "--no-ocsp", "--no-hsts", "--no-hpkp"];
  const pagesOnly = ["--reject-regex", String.raw`\.(css|js|svg|png|gif|jpg)$`];
  const speed = [`--max-threads=${CONCURRENCY}`, "--no-tcp-fastopen", "--quiet"];
  const flags = ["--recursive", "--level=0", ...scope, ...pagesOnly, ...speed];
  return {
    name: "wget2",
    version: `wget2 ${/\d+\.[\d.]+/.exec(await outputOf([program, "--version"]))}`,
    command: (seed, out) => [program, ...flags, `--directory-prefix=${out}`, seed],
    // 8 means that some link led to a 404.
    goodExitCodes: [0, 8],
  };
}

async function crawlee(): Promise<Crawler> {
  const installed = await installPeer(`@crawlee/cheerio@${CRAWLEE_VERSION}`);
  return {
    name: "Crawlee",
    version: `Crawlee ${CRAWLEE_VERSION}`,
    command: (seed, out) => [process.execPath, besideThisFile("crawlee.mjs"), installed, seed, out, CONCURRENCY],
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
    command: (seed, out) => [python, besideThisFile("scrapy_spider.py"), seed, out, CONCURRENCY],
  };
}

/** Each checks that its crawler is there, or installs it. */
export const CRAWLERS = { dragline: async (): Promise<Crawler> => dragline(), wget2, crawlee, scrapy };
