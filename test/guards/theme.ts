import { html, words } from "../support/pages.js";

export function marked(title: string, content: string, head = ""): string {
  return html(
    title,
    `<nav>${words("menu", 100)}</nav><main>${content}</main><footer>${words("foot", 60)}</footer>`,
    head,
  );
}

/** A theme of plain `div`s, far longer than most pages' own text, with a clock in it. */
export function unmarked(title: string, content: string, head = ""): string {
  const clock = `<div>Generated at ${new Date().toISOString()} in ${Math.random().toFixed(4)} s</div>`;
  return html(
    title,
    `<div>${words("menu", 700)}</div><div>${content}</div><div>${words("foot", 300)}</div>${clock}`,
    head,
  );
}

export const THEMES = { marked, unmarked };

export function lastNumber(path: string): number {
  return Number(/(-?\d+)\D*$/.exec(path)?.[1]);
}
