// Keeps a site in ./crawl, and finds the passages for a question: npx tsx examples/retrieval.ts URL QUESTION
import { open } from "dragline";

const [url, question] = process.argv.slice(2) as [string, string];
const site = await open("./crawl");
await site.crawl(url, { maxPages: 500 });

for (const hit of await site.search(question, { limit: 3, purpose: "ai-input" })) {
  const { title, markdown } = await site.document(hit.url);
  console.log(`--- ${title} (${hit.url})\n${markdown.slice(0, 500)}\n`);
}
await site.close();
