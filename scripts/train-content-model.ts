// Trains the model of page kinds and main content, writes its weights, and scores it on sites that it has not seen.
//   npx tsx scripts/train-content-model.ts PAGE_TYPES ARTICLES [MANUAL…]
// PAGE_TYPES is WCXB: labels.jsonl.gz, with {id, url, type, text} on each line, and html/ID.html.gz.
// ARTICLES is Zyte's benchmark: ground-truth.json, and html/ID.html.gz.
// A MANUAL is a folder of HTML, which teaches the kind `documentation`. The same folders give the same weights.

import { writeFileSync } from "node:fs";
import { scoreTexts } from "../bench/extract/articles.js";
import type { Forest, Lexicon, Model, Weights } from "../src/content/extract/model/model.js";
import { extractPage } from "../src/content/extract/page.js";
import { HELD_OUT, readManual, readNews, readPageTypes, type Sample, wordF1 } from "./content-model/corpus.js";
import { modelOf, type Parts, readPage, train } from "./content-model/training.js";

const HEADER = `// Written by scripts/train-content-model.ts. Learned from WCXB (Murrough Foley, CC-BY-4.0; its labels were drafted
// by a language model and reviewed by people) and from Zyte's article extraction benchmark (MIT).
import type { Weights } from "./model.js";
`;

function weightsOf({ kindWords, kinds, contentWords, first, second }: Model): Weights {
  const base64 = ({ buffer }: ArrayBufferView): string => Buffer.from(buffer).toString("base64");
  const lexicon = ({ words, scores }: Lexicon): [string, string] => [base64(words), base64(scores)];
  const forest = ({ depth, bytes }: Forest): [number, string] => [depth, base64(bytes)];
  return {
    kindWords: lexicon(kindWords),
    kinds: kinds.map(forest),
    contentWords: lexicon(contentWords),
    first: forest(first),
    second: forest(second),
  };
}

/** Each page is read by a model that has not seen its site. */
function report(title: string, samples: Sample[], parts: Parts): void {
  const results = samples.map((sample) => {
    const model = modelOf(parts, sample.fold);
    const { text, kind } = extractPage(sample.html(), { url: sample.url, model, markdown: false, references: false });
    return { sample, text, kind };
  });
  const news = results.filter(({ sample }) => sample.type === "news");
  const typed = results.filter(({ sample }) => sample.type !== "news");
  console.log(`\n${title}\n\n| Type | Pages | F1 | Kind right |\n|---|---|---|---|`);
  for (const type of ["all", ...new Set(typed.map(({ sample }) => sample.type))]) {
    const rows = typed.filter(({ sample }) => type === "all" || sample.type === type);
    const f1 = rows.reduce((sum, { sample, text }) => sum + wordF1(text, sample.text), 0) / rows.length;
    const right = rows.filter(({ sample, kind }) => kind === sample.kind).length / rows.length;
    console.log(`| ${type} | ${rows.length} | ${f1.toFixed(3)} | ${right.toFixed(2)} |`);
  }
  const articles = news.map(({ sample: { id, url, text } }) => ({ id, url, html: "", truth: text }));
  const texts = news.map(({ text }) => text);
  console.log(`| news | ${news.length} | ${scoreTexts(articles, texts).f1.toFixed(3)} | |`);
}

const [pageTypes, articles, ...manuals] = process.argv.slice(2);
if (pageTypes === undefined || articles === undefined) {
  console.error("Usage: npx tsx scripts/train-content-model.ts PAGE_TYPES ARTICLES [MANUAL…]");
  process.exit(2);
}
const samples = [...readPageTypes(pageTypes), ...readNews(articles)];
const learnable = samples.filter(({ fold }) => fold !== HELD_OUT);
const parts = train([...learnable, ...manuals.flatMap(readManual)].map(readPage));
writeFileSync(
  new URL("../src/content/extract/model/weights.ts", import.meta.url),
  `${HEADER}\nexport const WEIGHTS: Weights = ${JSON.stringify(weightsOf(modelOf(parts, HELD_OUT)), null, 2)};\n`,
);
report("Cross-validated, for tuning", learnable, parts);
report(
  "Held out",
  samples.filter(({ fold }) => fold === HELD_OUT),
  parts,
);
