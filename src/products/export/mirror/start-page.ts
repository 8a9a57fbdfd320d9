import type { Root } from "../../../model/records.js";
import { urlKey } from "../../../url/key.js";
import { xmlText } from "../escaping.js";
import { pathBetween } from "./rewrite.js";
import type { Targets } from "./targets.js";

export const START_PAGE = "index.html";

/** Goes on to the seed's page, or lists the pages of several seeds. */
export function* startPage(roots: readonly Root[], targets: Targets): Iterable<string> {
  const seeds = new Map<string, string>();
  for (const { url } of roots) {
    const name = targets.find(urlKey(url))?.name;
    if (name) seeds.set(xmlText(pathBetween(START_PAGE, name)), url);
  }
  // A seed that is a sitemap or a feed may have no file.
  const [first] = seeds.size === 0 ? targets.list("files") : [];
  if (first) seeds.set(xmlText(pathBetween(START_PAGE, first.name)), first.url);
  yield '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Mirror</title>\n';
  if (seeds.size === 1) yield `<meta http-equiv="refresh" content="0; url=${[...seeds.keys()][0]}">\n`;
  yield "<h1>Mirror</h1>\n<ul>\n";
  for (const [href, url] of seeds) yield `<li><a href="${href}">${xmlText(url)}</a></li>\n`;
  yield '</ul>\n<p><a href="manifest.json">manifest.json</a> names the file of each URL.</p>\n';
}
