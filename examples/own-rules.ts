// Steers a crawl with two plain functions: npx tsx examples/own-rules.ts URL
import { crawl } from "dragline";

const run = crawl(process.argv[2]!, {
  rule: ({ url }) => !url.includes("night"),
  order: ({ url, inLinks }) => (url.includes("/creatures/") ? 100 : inLinks),
  maxPages: 8,
  concurrency: 1,
});
for await (const { kind, url } of run) console.log(kind, url);
console.log(`Ended as ${(await run).ending}.`);
