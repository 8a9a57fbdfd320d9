// Converts the pages that wget2 has saved in the current folder with mdream's native build: to a file each for the
// job "markdown", and for "search" into a plain FTS5 index, which is then asked once.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [installed, job, origin, query] = process.argv.slice(2);
const { htmlToMarkdown } = await import(pathToFileURL(createRequire(join(installed, "/")).resolve("mdream")));

function* converted() {
  for (const name of readdirSync(".", { recursive: true }).filter((each) => each.endsWith(".html")))
    yield [name, htmlToMarkdown(readFileSync(name, "utf8"), { origin, minimal: true })];
}

if (job === "markdown") for (const [name, markdown] of converted()) writeFileSync(`${name}.md`, markdown);
else {
  const { default: Database } = await import("better-sqlite3");
  const index = new Database("index.db").exec("CREATE VIRTUAL TABLE pages USING fts5(name, body, tokenize=porter)");
  const add = index.prepare("INSERT INTO pages VALUES (?, ?)");
  index.transaction(() => {
    for (const page of converted()) add.run(page);
  })();
  index.prepare("SELECT name FROM pages(?) ORDER BY rank LIMIT 10").all(query.replaceAll(" ", " OR "));
}
