/** The root elements of lists, by lower-case local name. */
const ROOTS = ["urlset", "sitemapindex", "rss", "rdf", "feed"] as const;
export type ListRoot = (typeof ROOTS)[number];

/** The tags in which a server-side script prints its warnings ahead of the document. */
const WARNING_TAGS = new Set("br b i font span p div pre h4 strong table tr td th a".split(" "));

/**
 * Finds the root element in the first part of a document, past its prologue and any stray output.
 * "other" means that the document is no list; undefined, that more text is needed to tell.
 */
export function findListRoot(text: string): { root: ListRoot; position: number } | "other" | undefined {
  const markup = /<!--|<(?:[\w.-]+:)?([a-z][\w.-]*)[\s/>]/gi;
  for (let found = markup.exec(text); found; found = markup.exec(text)) {
    const name = found[1]?.toLowerCase();
    if (name === undefined) {
      const close = text.indexOf("-->", markup.lastIndex);
      if (close < 0) return undefined;
      markup.lastIndex = close;
      continue;
    }
    const root = ROOTS.find((candidate) => candidate === name);
    if (root) return { root, position: found.index };
    if (!WARNING_TAGS.has(name)) return "other";
  }
  return undefined;
}
