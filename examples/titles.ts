// Prints the title of each page as it arrives: npx tsx examples/titles.ts URL
import { crawl } from "dragline";

for await (const visit of crawl(process.argv[2]!, { maxPages: 100 })) {
  if (visit.kind === "page") console.log(visit.url, visit.title);
}
