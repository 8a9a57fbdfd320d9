// Refreshes a site in ./crawl and its vectors in ./vectors.db, and asks: npx tsx examples/vector-store/ask.ts URL QUESTION

import { crc32 } from "node:zlib";
import { open } from "dragline";
import { VectorStore } from "./store.js";

const DIMENSIONS = 1024;

/** Put your embedding model here. This one only counts words, so that the example runs without any. */
async function embed(text: string): Promise<Float32Array> {
  const vector = new Float32Array(DIMENSIONS).fill(1e-6);
  for (const [word] of text.toLowerCase().matchAll(/\p{L}+/gu)) vector[crc32(word) % DIMENSIONS]! += 1;
  return vector;
}

const [url, question] = process.argv.slice(2) as [string, string];
const site = await open("./crawl");
await ((await site.status()).fetched > 0 ? site.recrawl() : site.crawl(url));

const store = new VectorStore("vectors.db", DIMENSIONS, embed);
const steps = await store.follow(site);
console.log(`${steps.upsert} embedded, ${steps.delete} deleted`);
for (const { url, markdown } of await store.nearest(question, 3)) console.log(`--- ${url}\n${markdown}\n`);
store.close();
await site.close();
