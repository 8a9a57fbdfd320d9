import { describe, expect, test } from "vitest";
import { extractPage } from "../extract/page.js";

function markdownOf(html: string): string {
  return extractPage(`<main>${html}</main>`, { url: "https://example.com/docs/", region: "main" }).markdown;
}

describe("structure", () => {
  test.each([
    ['<h2>Limits<a href="#limits">¶</a></h2><p>a<br>b<br><br>c</p>', "## Limits\n\na  \nb\n\nc"],
    ['<h2><a href="#x">Linked to itself</a></h2>', "## Linked to itself"],
    ["<ul><li>one<ul><li>inner</li></ul></li><li>two</li></ul>", "- one\n  - inner\n- two"],
    ["<ul><li>one</li><ul><li>inner</li></ul></ul>", "- one\n  - inner"],
    ['<ol start="9"><li><p>a</p><p>b</p></li><li>c</li></ol>', "9. a\n\n   b\n\n10. c"],
    ["<ul><li></li></ul><p>a</p>", "a"],
    ["<dl><dt>a</dt><dt>b</dt><dd>c</dd></dl>", "- **a**\n\n  **b**\n\n  c"],
    ["<blockquote><p>a</p><blockquote>b</blockquote></blockquote>", "> a\n>\n> > b"],
    [
      '<pre><code class="language-js">if (a &lt; b) {\n  run();\n}</code></pre>',
      "```js\nif (a < b) {\n  run();\n}\n```",
    ],
    ['<div class="highlight-python"><div><pre>\n```</pre></div></div>', "````python\n```\n````"],
    ["<pre><div>a</div><div>b<br></div></pre>", "```\na\nb\n```"],
    ["<ul><li>a<pre>b\n\nc</pre></li></ul>", "- a\n\n  ```\n  b\n\n  c\n  ```"],
    ['<ol reversed><li>a<li>b</ol><p>c<ol><li value="7">d<li>e</ol>', "2. a\n1. b\n\nc\n\n7. d\n8. e"],
    ["<ul><li><input type=checkbox checked disabled> a<li><p><input type=checkbox> b</ul>", "- [x] a\n- [ ] b"],
    ["<details><summary>Why?</summary>So.</details>", "**Why?**\n\nSo."],
    ["<hr><p>a</p><hr><p>b</p><hr>", "a\n\n---\n\nb"],
    ["2<sup>32</sup> Java<sup>®</sup>", "2^32 Java®"],
  ])("%s", (html, expected) => expect(markdownOf(html)).toBe(expected));
});

describe("tables", () => {
  test.each([
    ["<tr><th>a<th>b<tr><td>1|2<td><p>x<p>y", "| a | b |\n| --- | --- |\n| 1\\|2 | x; y |"],
    ["<tr><td rowspan=2>a<td>b<tr><td>c", "|  |  |\n| --- | --- |\n| a | b |\n|  | c |"],
    ["<caption>c</caption><tr><th colspan=2>a<tr><td>1<td>2", "c\n\n| a |  |\n| --- | --- |\n| 1 | 2 |"],
    [
      '<tr><th>a<br>b<th>c<tr><td><ul><li>5<li>6</ul>End.<br>7<td><svg aria-label="Yes"></svg>',
      "| a b | c |\n| --- | --- |\n| 5; 6; End. 7 | Yes |",
    ],
    ["<tr><td>left<td>right", "left\n\nright"],
    ["<tr><td>a<td><pre>b</pre><tr><td>c<td>d", "a\n\n```\nb\n```\n\nc\n\nd"],
  ])("%s", (html, expected) => expect(markdownOf(`<table>${html}</table>`)).toBe(expected));

  test("reads a table that only roles make one", () => {
    const row = (role: string, a: string, b: string) =>
      `<div role=row><div role=${role}>${a}</div><div role=${role}>${b}</div></div>`;
    expect(markdownOf(`<div role=table>${row("columnheader", "a", "b")}${row("cell", "1", "2")}</div>`)).toBe(
      "| a | b |\n| --- | --- |\n| 1 | 2 |",
    );
  });

  test("reads a grid of boxes", () => {
    const cells = '<div class="header">a</div><div class="header">b</div><div>1</div><div>2</div>';
    expect(markdownOf(`<div class="grid">${cells}</div>`)).toBe("| a | b |\n| --- | --- |\n| 1 | 2 |");
  });
});

describe("inline markup", () => {
  test.each([
    ["a<b> b </b>c<i></i>", "a **b** c"],
    ["<b>a</b><b>b</b>", "**ab**"],
    ["<b><i>a</i> b</b>", "**a b**"],
    ["<b>Note:</b>text", "Note:text"],
    ["<code>a</code><code>`</code>", "`` a` ``"],
    ['<code><a href="x">f</a>()</code>', "[`f`](https://example.com/docs/x)`()`"],
    ['<a href="/a(1) b">x</a>', "[x](https://example.com/a\\(1\\)%20b)"],
    ['<a href="/x"><h3>a</h3><p>b</p></a>', "### [a](https://example.com/x)\n\n[b](https://example.com/x)"],
    ['a <img alt="[b]" src="data:," data-src="i.png">', "a ![\\[b\\]](https://example.com/docs/i.png)"],
    ['a <img src="count.gif" width="1">', "a"],
  ])("%s", (html, expected) => expect(markdownOf(html)).toBe(expected));
});

describe("page text stays text", () => {
  test.each([
    ["&lt;script&gt; *a* [b](c) `d` &amp;lt; \\", "\\<script> \\*a\\* \\[b\\](c) \\`d\\` \\&lt; \\\\"],
    ["snake_case _a_ R&amp;D", "snake_case \\_a\\_ R&D"],
    ["# a<br>1. b<br>- c<br>===<br>> d", "\\# a  \n1\\. b  \n\\- c  \n\\===  \n\\> d"],
    ["<h1>C #</h1>", "# C \\#"],
    ['Hi!<a href="/x">a</a>', "Hi\\![a](https://example.com/x)"],
    ['<a href=" java\nscript:go()">a</a> <a href="data:text/html,x">b</a>', "a b"],
    ["a\x1b[31m\u202eb", "a\\[31mb"],
    ['<pre data-lang="a`b">c</pre>', "```\nc\n```"],
  ])("%s", (html, expected) => expect(markdownOf(html)).toBe(expected));
});
