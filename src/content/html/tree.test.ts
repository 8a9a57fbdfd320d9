import { describe, expect, test } from "vitest";
import { LIMITS } from "../../model/limits.js";
import { measure } from "../extract/measure.js";
import { Attribute } from "./attributes.js";
import { Tag } from "./elements.js";
import { lineage, type Node } from "./nodes.js";
import { parseHtml } from "./tree.js";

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
    ["<svg><g><p>a", "svg(g()) p(a)"],
    ["<My-Card>a</other-card>b</my-card>c", "my-card(ab) c"],
    ["<p>a \n<!-- --> b<pre>c \r\n d</pre>", "p(a b) pre(c \n d)"],
  ])("%s", (html, expected) => {
    expect(parseHtml(html).root.children.map(outline).join(" ")).toBe(expected);
  });

  test("finds elements by tag or attribute, and gives each one handle", () => {
    const tree = parseHtml("<p class=a>x<a HREF='?a&amp;b' data-x=1 href=no>y</a><i title>z</i></p><a>w</a>");
    const [link, italic, bare] = tree.having({ tags: [Tag.A], attributes: [Attribute.Title] });
    expect([link!.href, italic!.onlyText, bare!.href]).toEqual(["?a&b", "z", undefined]);
    expect(link!.attributes).toEqual({ href: "?a&b", "data-x": "1" });
    expect(link!.parent).toBe(tree.elements[0]);
    expect([link, bare].map((element) => tree.elements[0]!.contains(element!))).toEqual([true, false]);
  });

  test("keeps its sums right as elements are dropped and brought back", () => {
    const { root, elements } = parseHtml("<div>ab<p>c <a href=x>de</a></p></div>茶");
    const [, paragraph, link] = elements;
    const sums = (): number[] => {
      measure(root);
      return [root.size, root.linked];
    };
    expect(sums()).toEqual([7, 2]);
    paragraph!.dropped = true;
    expect(sums()).toEqual([4, 0]);
    link!.dropped = true;
    expect(sums()).toEqual([4, 0]);
    paragraph!.dropped = false;
    expect(sums()).toEqual([5, 0]);
  });

  test("caps the depth", () => {
    const { elements } = parseHtml("<div>".repeat(100_000));
    expect(lineage(elements.at(-1)!).length).toBeLessThanOrEqual(LIMITS.nesting + 1);
  });
});
