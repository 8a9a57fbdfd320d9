import { expect, test } from "vitest";
import type { Pressed } from "../../model/renderer.js";
import { effectOfPress } from "./presses.js";
import { mayBuild } from "./scripts.js";

test.each<[string, string | undefined, Pressed[]]>([
  ["/items?page=2&order=desc", undefined, ["sure", "unsure"]],
  ["/rows/3", undefined, ["sure", "unsure"]],
  ["/chunks/cart.js", undefined, ["sure", "unsure"]],
  ["/reviews/like-a-rolling-stone", undefined, ["sure"]],
  ["/thing/7", undefined, ["sure"]],
  ["/items/7/like", undefined, []],
  ["/api/order/7", undefined, []],
  ["/kaufen?page=2", undefined, []],
  ["/x?do=vote&page=2", undefined, []],
  ["/graphql", '{"query":"{ books }"}', ["sure", "unsure"]],
  ["/search", '{"q":"a","page":2}', ["sure"]],
  ["/api/x", '{"sku":7,"page":"/shop"}', []],
  ["/cart", '{"page":2}', []],
  ["/ajax", "page=2", []],
])("%s with %s reads after %j", (path, body, after) => {
  const request = { url: `http://a${path}`, method: body ? "POST" : "GET", headers: [], body: Buffer.from(body ?? "") };
  expect((["sure", "unsure"] as const).filter((pressed) => effectOfPress(request, pressed) === "reads")).toEqual(after);
});

test.each([
  ['$("main").append(text)', true],
  ['import "./app.js"', true],
  ['menu.classList.toggle("open")', false],
  ["/*! Helper v1.2.3 */ function put(a, b) { a.innerHTML = b }", false],
])("whether %s may add to a page", (code, builds) => {
  expect(mayBuild(Buffer.from(code))).toBe(builds);
});
