import { anchors, html, story, times, words } from "../support/pages.js";

export const BIRDS = "A sparrow builds its nest, and every bird spreads its feathers.";
export const TRAINS = "A locomotive leaves the station, and every train follows its rails.";

export function about(text: string, key: string, ...hrefs: (string | string[])[]): string {
  return html("Page", `<main><p>${`${text} `.repeat(6)}</p><p>${words(key, 80)}</p>${anchors(...hrefs)}</main>`);
}

/** A page for `--like`. It has no filler, which would match every other page's. */
export function example(text: string, ...hrefs: string[]): string {
  return html("Example", `<p>${text}</p>${anchors(...hrefs)}`);
}

/** Three endless trees: /a/ on nothing, /b/ on birds and /c/ on trains. No URL or anchor gives that away. */
export function branches(path: string): string | undefined {
  if (path === "/") return story("home", "/a/1", "/b/1", "/c/1");
  const [, branch, index] = /^\/([abc])\/(\d+)$/.exec(path) ?? [];
  const children = times(2, (child) => `${2 * Number(index) + child}`);
  return branch && about({ b: BIRDS, c: TRAINS }[branch] ?? "", path, children);
}

export function shareUnder(prefix: string, paths: readonly string[]): number {
  return paths.filter((path) => path.startsWith(prefix)).length / paths.length;
}
