import { fingerprintOf, mix32 } from "../../src/model/hash.js";

/** Numbers in [0, 1) that depend on the key alone. */
export function randomFor(key: string | number): () => number {
  let state = fingerprintOf(String(key)) % 2 ** 32;
  return () => (mix32(state++) >>> 0) / 2 ** 32;
}

function wordAt(rank: number): string {
  let word = "";
  for (let rest = rank + 80; rest > 0; rest = Math.floor(rest / 80)) {
    word += "bcdfghjklmnprstv"[rest % 16]! + "aeiou"[(rest % 80) >> 4]!;
  }
  return word;
}

/** Made-up text that is the same for one key and differs between keys, with word frequencies as skewed as real ones. */
export function words(key: string | number, count = 120): string {
  const random = randomFor(key);
  return Array.from({ length: count }, () => wordAt(Math.floor(30_000 ** random()))).join(" ");
}

export function times<T = number>(count: number, make = (index: number) => index as T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function anchors(...hrefs: (string | string[])[]): string {
  return hrefs
    .flat()
    .map((href) => `<a href="${href.replaceAll("&", "&amp;")}">more</a>`)
    .join("\n");
}

export function html(title: string, body: string, head = ""): string {
  return `<!doctype html>\n<html lang="en"><head><title>${title}</title>${head}</head>\n<body>${body}</body></html>`;
}

/** A page with a text of its own. */
export function story(key: string | number, ...hrefs: (string | string[])[]): string {
  return html(`Story ${key}`, `<main><h1>Story ${key}</h1><p>${words(key)}.</p>${anchors(...hrefs)}</main>`);
}

/** Routes for a tree of stories at /n/0 to /n/(size - 1), each of which also links to the root and to one other. */
export function tree(size: number, key = "tree"): (path: string) => string | undefined {
  return (path) => {
    const index = Number(/^\/n\/(\d+)$/.exec(path)?.[1]);
    if (!(index < size)) return undefined;
    const targets = [3 * index + 1, 3 * index + 2, 3 * index + 3, 0, (7 * index) % size];
    return story(
      `${key} ${index}`,
      targets.filter((target) => target < size).map((target) => `/n/${target}`),
    );
  };
}
