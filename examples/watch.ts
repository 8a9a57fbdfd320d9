// Says what has changed on a site since it was last run: npx tsx examples/watch.ts URL
import { open } from "dragline";

const site = await open("./crawl");
const { fetched } = await site.status();
const { status } = await (fetched === 0 ? site.crawl(process.argv[2]!) : site.recrawl());
console.log(`Watching ${status.fetched} URLs.`);
for await (const { kind, url, diff } of site.changes()) console.log(kind, url, diff ?? "");
await site.close();
