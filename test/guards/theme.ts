import { beforeEach } from "vitest";
import { html, randomFor, times, words } from "../support/pages.js";

let random = randomFor("noise");
beforeEach(() => {
  random = randomFor("noise");
});

/** New at each call, and the same series in each test. */
export function noise(): number {
  return random();
}

export function freshUuid(): string {
  const digits = (count: number): string => times(count, () => Math.floor(16 * noise()).toString(16)).join("");
  return [8, 4, 4, 4, 12].map(digits).join("-");
}

export function marked(title: string, content: string, head = ""): string {
  return html(
    title,
    `<nav>${words("menu", 100)}</nav><main>${content}</main><footer>${words("foot", 60)}</footer>`,
    head,
  );
}

/** A theme of plain `div`s, far longer than most pages' own text, with a clock in it. */
export function unmarked(title: string, content: string, head = ""): string {
  const clock = `<div>Generated at ${new Date().toISOString()} in ${noise().toFixed(4)} s</div>`;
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
