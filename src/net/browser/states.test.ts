import { expect, test } from "vitest";
import { type Cause, States } from "./states.js";

const rows = (from: number, to: number, more = ""): string =>
  Array.from({ length: to - from }, (_, n) => `<li><b>Row ${from + n}</b>${more}</li>`).join("");

function joined(...steps: (string | [Cause, string])[]): string {
  const states = new States();
  for (const step of steps) {
    const [cause, body] = typeof step === "string" ? (["press", step] as const) : step;
    states.add(`<html><body><h1>Title</h1>${body}</body></html>`, cause);
  }
  return states.html.replace(/\n|^.*<\/h1>|<\/body>.*/g, "");
}
const scrolled = (...bodies: string[]): string => joined(...bodies.map((body): [Cause, string] => ["scroll", body]));

test.each([
  ["overlap", [0, 8, 6, 14, 12, 20]],
  ["do not overlap", [0, 7, 7, 14, 14, 20]],
  ["move by one row", [0, 18, 1, 19, 2, 20]],
])("a list's windows that %s become one list in order", (_name, [a, b, c, d, e, f]) => {
  const windows = [rows(a, b), rows(c, d), rows(e, f)].map(
    (each) => `<div><ul>${each}</ul></div><div>a</div><div>b</div>`,
  );
  expect(scrolled(...windows)).toBe(`<div><ul>${rows(0, 20)}</ul></div><div>a</div><div>b</div>`);
});

test("a scroll keeps no clock, placeholder or old price", () => {
  const page = (price: number, rest: string) =>
    `<p>At ${price}</p><ul>${["Apples", "Quinces", "Damsons"].map((name) => `<li><b>${name}</b>${price}</li>`).join("")}</ul>${rest}`;
  expect(scrolled(page(1, "<div>Loading…</div>"), page(2, "<div>Text</div>"))).toBe(page(2, "<div>Text</div>"));
});

test("a pager's pages are joined without its counters, though their rows have much in common", () => {
  const page = (n: number) =>
    `<ul>${rows(3 * n, 3 * n + 3, "<i>In stock and ready to ship</i>")}</ul><p>Page ${n + 1} of 3</p>`;
  expect(joined(page(0), page(1), page(2))).toBe(
    `<ul>${rows(0, 9, "<i>In stock and ready to ship</i>")}</ul><p>Page 3 of 3</p>`,
  );
});

test("panels stay whole and shown, whether they are swapped, emptied or hidden, and through a later scroll", () => {
  expect(joined('<div id="p"><h2>A</h2><p>a</p></div>', '<div id="p"><h2>B</h2><p>b</p></div>')).toBe(
    '<div id="p"><h2>A</h2><p>a</p><h2>B</h2><p>b</p></div>',
  );
  const both = '<div id="a">One</div><div id="b">Two</div>';
  for (const first of ['<div id="a" hidden=""></div>', '<div id="a" hidden="">One</div>']) {
    const second = `${first}<div id="b">Two</div>`;
    expect(joined('<div id="a">One</div><div id="b" hidden=""></div>', second, ["scroll", `${second}<hr>`])).toBe(
      `${both}<hr>`,
    );
  }
});

test("a text that was cut short gives way to the whole, and a spent button goes", () => {
  expect(joined("<p>It began…</p><button>Read more</button>", "<p>It began at dawn.</p>")).toBe(
    "<p>It began at dawn.</p>",
  );
});

test("links with one text and different targets are both kept", () => {
  const [one, two] = ["one", "two"].map((name) => `<a href="/${name}">Details</a>`);
  expect(joined(`<div id="p">${one}</div>`, `<div id="p">${two}</div>`)).toBe(`<div id="p">${one}${two}</div>`);
});
