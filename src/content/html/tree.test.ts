import { describe, expect, test } from "vitest";
import { LIMITS } from "../../model/limits.js";
import { lineage, type Node, parseHtml } from "./tree.js";

function outline(node: Node): string {
  return typeof node === "string" ? node : `${node.name}(${node.children.map(outline).join(" ")})`;
}

describe("parseHtml", () => {
  test.each([
    ["<p>a<p>b<div>c</div>", "p(a) p(b) div(c)"],
    ["<ul><li><b>a<li>b<ul><li>c</ul><li>d</ul>", "ul(li(b(a)) li(b ul(li(c))) li(d))"],
    ["<dl><dt>a<dd>b<dt>c</dl>", "dl(dt(a) dd(b) dt(c))"],
    ["<table><tr><td><font>a<td>b<tr><th>c</table>d", "table(tr(td(font(a)) td(b)) tr(th(c))) d"],
    ["<div><table><tr><td>a</div>b</table></div>", "div(table(tr(td(ab))))"],
    ["<head><title>t</title><p>a", "head(title(t)) p(a)"],
    ["<body>a</body></html><p>b", "body(a p(b))"],
    ["<h1>a</h2>b", "h1(a) b"],
    ["<svg><path/><title>i</title></svg>a", "svg(path() title(i)) a"],
    ["<script>'<p>'</script>a&amp;b&#27;\x07", "script('<p>') a&b"],
  ])("%s", (html, expected) => {
    expect(parseHtml(html).root.children.map(outline).join(" ")).toBe(expected);
  });

  test("caps the depth", () => {
    const { elements } = parseHtml("<div>".repeat(100_000));
    expect(lineage(elements.at(-1)!).length).toBeLessThanOrEqual(LIMITS.nesting + 1);
  });
});
