// Crawlee, tuned for speed:  node crawlee.mjs INSTALL_FOLDER SEED OUT CONCURRENCY
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { totalmem } from "node:os";
import { join } from "node:path";

const [installed, seed, out, concurrency] = process.argv.slice(2);
const { CheerioCrawler, Configuration, LogLevel, log } = createRequire(join(installed, "/"))("@crawlee/cheerio");
const scope = new URL("/", seed).href;
const seen = new Set([seed]);
let stored = 0;

/** Cheaper than `enqueueLinks`, which builds a request for every link before it finds most to be known. */
function newLinks($, base) {
  const links = [];
  const targets = new Set(Array.from($("a[href]"), (anchor) => anchor.attribs.href.split("#", 1)[0]));
  for (const target of targets) {
    const url = URL.parse(target, base)?.href;
    if (!url?.startsWith(scope) || seen.has(url) || /\.(css|js|svg|png|gif|jpg)$/.test(url)) continue;
    seen.add(url);
    links.push(url);
  }
  return links;
}

log.setLevel(LogLevel.OFF);
const crawler = new CheerioCrawler(
  {
    minConcurrency: Number(concurrency),
    maxConcurrency: Number(concurrency),
    maxRequestRetries: 0,
    useSessionPool: false,
    persistCookiesPerSession: false,
    preNavigationHooks: [
      (_context, request) => {
        const headers = { "accept-encoding": "gzip" };
        Object.assign(request, { headers, useHeaderGenerator: false, http2: false, followRedirect: false });
      },
    ],
    async requestHandler({ $, body, request, addRequests }) {
      writeFileSync(join(out, `${stored++}.html`), body);
      const links = newLinks($, request.url);
      if (links.length > 0) await addRequests(links);
    },
  },
  // The queue stays in memory, and Crawlee may use all of it before it slows itself down.
  new Configuration({ persistStorage: false, memoryMbytes: Math.floor(totalmem() / 2 ** 20) }),
);
await crawler.run([seed]);
