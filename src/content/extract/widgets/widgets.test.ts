import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { extractPage } from "../page.js";

const read = (html: string) => extractPage(`<main>${html}</main>`, { url: "https://e.com/", region: "main" });
const markdownOf = (html: string) => read(html).markdown;

describe("code", () => {
  const LINES = ["if a:", "    b = 1", "", "7"];
  const CODE = LINES.join("\n");
  const each = (line: (code: string, number: number) => string, between = "") =>
    LINES.map((code, index) => line(code, index + 1)).join(between);

  test.each([
    [
      "a column of numbers",
      `<div class="highlight-python"><table><tr><td class="linenos"><div><pre>1\n2\n3\n4</pre></div><td><div><pre>${CODE}</pre></div></table></div>`,
    ],
    [
      "an unnamed column",
      `<table><tr><td><pre><code>1\n2\n3\n4\n</code></pre><td><pre><code data-lang="python">${CODE}</code></pre></table>`,
    ],
    ["a list of numbers", `<div><ul>${each((_, n) => `<li>${n}`)}</ul><pre class="python">${CODE}</pre></div>`],
    [
      "a table inside the block",
      `<pre><code class="language-python"><table><tr><td class="rouge-gutter gl"><pre class="lineno">1\n2\n3\n4\n</pre><td><pre>${CODE}\n</pre></table></code></pre>`,
    ],
    [
      "numbers in the lines",
      `<pre class="lang-python">${each((code, n) => `<span class="linenos"> ${n}</span>${code}`, "\n")}</pre>`,
    ],
    [
      "numbers that cannot be selected",
      `<pre class="lang-python">${each((code, n) => `<span style="display:flex"><span style="user-select:none">${n}</span><span>${code}\n</span></span>`)}</pre>`,
    ],
    [
      "lines without line feeds",
      `<pre data-language="python"><code>${each((code) => `<span class="line">${code}</span>`)}</code><button>Copy</button></pre>`,
    ],
    [
      "lines with line feeds",
      `<pre data-language="python"><code>${each((code) => `<span class="line">${code}</span>`, "\n")}</code></pre>`,
    ],
    [
      "boxes with gutters",
      `<pre data-language="python"><code>${each((code, n) => `<div class="ec-line"><div class="gutter"><div class="ln">${n}</div></div><div class="code">${code || "\n"}</div></div>`)}</code></pre>`,
    ],
    [
      "rows inside the block",
      `<pre><code class="hljs python"><table>${each((code, n) => `<tr><td class="hljs-ln-line hljs-ln-numbers"><div data-n="${n}"></div></td><td class="hljs-ln-line hljs-ln-code">${code}</td></tr>`)}</table></code></pre>`,
    ],
    [
      "items inside the block",
      `<pre class="lang-python linenums"><ol class="linenums">${each((code) => `<li>${code}</li>`)}</ol></pre>`,
    ],
    [
      "a row for each line",
      `<table class="highlight" data-lang="python">${each((code, n) => `<tr>\n  <td class="blob-num">${n}</td>\n  <td class="blob-code">${code}</td>\n</tr>`)}</table>`,
    ],
    [
      "an editor",
      `<div class="cm-scroller"><div class="cm-gutters">${each((_, n) => `<div>${n}</div>`)}</div><div class="cm-content" data-language="python">${each((code) => `<div class="cm-line">${code || "<br>"}</div>`)}</div></div>`,
    ],
    [
      "boxes of inline code",
      `<div class="syntaxhighlighter python"><table><tr><td class="gutter">${each((_, n) => `<div class="line">${n}</div>`)}<td class="code"><div>${each((code) => `<div class="line"><code>${code.replace("    ", "&nbsp;".repeat(4))}</code></div>`)}</div></table></div>`,
    ],
    [
      "a bar with a badge",
      `<div><div><span>Python</span><div><a href="#">Copy code</a></div></div><div><pre>${CODE}</pre></div></div>`,
    ],
    [
      "named wrappers of lines",
      `<div class="code-lines" data-lang="python">${each((code) => `<div class="code-text"><div class="file-line">${code}</div></div>`)}</div>`,
    ],
    ["a language inside a longer name", `<div class="x-highlight x-highlight-lang-python"><pre>${CODE}</pre></div>`],
    [
      "links as numbers",
      `<pre data-x-language="python">${each((code, n) => `<a href="#L${n}" id="L${n}">${n}</a>${code}`, "\n")}</pre>`,
    ],
    [
      "numbers after the block",
      `<div><pre lang="python">${CODE}</pre><div class="line-numbers-wrapper">${each((_, n) => `${n}<br>`)}</div></div>`,
    ],
    [
      "tooltips among the lines",
      `<div class="fragment python">${each((code) => `<div class="line">${code}</div>`)}<div class="ttc">b is at x.h:12</div></div>`,
    ],
    [
      "unnamed boxes beside the lines",
      `<pre class="x-python">${each((code, n) => `<div><span>${n}</span>${n === 1 ? "<style></style>" : ""}<div><div>${code}\n</div></div></div>`)}</pre>`,
    ],
    ["no pre", `<div><code class="language-python">${CODE}</code></div>`],
    ["only a style", `<div data-lang="python" style="white-space:pre;font-family:monospace">${CODE}</div>`],
  ])("%s", (_, html) => expect(read(html)).toMatchObject({ text: CODE, markdown: `\`\`\`python\n${CODE}\n\`\`\`` }));

  test.each([
    ["<div><pre>1\n2</pre><pre>a\nb</pre></div>", "1\n2\na\nb"],
    ["<div><p>Python</p><div>app.py</div><pre>a</pre></div>", "Python\napp.py\na"],
    ['<div class="highlight"><div class="line">Users</div><b>5000 </b><b>12</b></div>', "Users\n5000 12"],
    ['<div class="highlight"><div class="line">Users</div><b>5000</b></div>', "Users\n5000"],
    ['<div><div class="body-copy">Run this:</div><pre>a</pre></div>', "Run this:\na"],
    ["<pre><div><div>1</div><div>a</div></div></pre>", "1\na"],
    ["<table><tr><td>1<td><pre>a</pre></table>", "1\na"],
    ['<pre><span class="mi">1</span> a\n<a href="#note2">2</a> b</pre>', "1 a\n2 b"],
    ['<div class="poem"><div class="line">a</div></div><pre><span class="line-number">x</span></pre>', "a\nx"],
  ])("keeps all of %s", (html, text) => expect(read(html).text).toBe(text));
});

describe("tabs", () => {
  test.each([
    [
      "<div><ul role=tablist><li role=tab>A<li role=tab>B</ul></div><div><div role=tabpanel>a</div><div role=tabpanel hidden>b</div></div>",
    ],
    [
      '<ul class="nav nav-tabs"><li><a href="#x">B</a><li><a href="#y">A</a></ul><div id=y>a</div><div id=x style="display:none">b</div>',
    ],
    [
      '<input type=radio><div class="tabbed-labels"><label>A</label><label>B</label></div><div class="tabbed-content"><div class="tabbed-block">a</div><div class="tabbed-block">b</div></div>',
    ],
    [
      '<div class="tabs"><input type=radio><label>A</label><div class="tab-content">a</div><input type=radio><label>B</label><div class="tab-content">b</div></div>',
    ],
    ['<div class="tabs"><label>A</label><label>B</label></div><div><div>a</div><div>b</div></div>'],
    [
      "<div role=tablist><b role=tab>A</b><b role=tab>B</b></div><div><div role=tab>A</div><div role=tabpanel>a</div><div role=tab>B</div><div role=tabpanel>b</div></div>",
    ],
    [
      "<div role=tablist><b role=tab id=y>B</b><b role=tab id=x>A</b></div><p role=tabpanel aria-labelledby=x>a<p role=tabpanel aria-labelledby=y>b",
    ],
    [
      "<ul><li role=tab id=x>A<li role=tab id=y>B</ul><p role=tabpanel aria-labelledby=x>a<p role=tabpanel aria-labelledby=y>b",
    ],
    ['<div class="tab-pane" data-title="A">a</div><div class="tab-pane" data-title="B">b</div>'],
  ])("%s", (html) => expect(read(html)).toMatchObject({ markdown: "**A**\n\na\n\n**B**\n\nb", text: "A\na\nB\nb" }));

  test("each bar of a long page has its own panels", () => {
    const set = "<div role=tablist><b role=tab>A</b><b role=tab>B</b></div><p role=tabpanel>a<p role=tabpanel>b</p>";
    expect(read(set.repeat(100)).text).toBe("A\na\nB\nb\n".repeat(100).trim());
  });

  test.each([
    ["<h3><button id=x>A</button></h3><div role=tabpanel aria-labelledby=x>a</div>"],
    ["<div role=tablist><b role=tab>A</b></div><h3>A</h3><div role=tabpanel>a</div>"],
  ])("a heading stays one in %s", (html) => expect(markdownOf(html)).toBe("### A\n\na"));

  test("a lone panel is the selected tab's", () => {
    const bar = '<div role=tablist><button role=tab>A</button><button role=tab aria-selected="true">B</button></div>';
    expect(markdownOf(`${bar}<div role=tabpanel>b</div>`)).toBe("**B**\n\nb");
  });
});

describe("notes", () => {
  test.each([
    [
      '<div class="admonition warning"><p class="admonition-title">Warning</p><p>a</p><p>b</p></div>',
      "> [!WARNING]\n> a\n>\n> b",
    ],
    [
      '<aside class="x-aside x-aside--danger"><p>Hot</p><div class="x-aside__content">a</div></aside>',
      "> [!CAUTION]\n> Hot\n>\n> a",
    ],
    ['<div class="callout" data-callout="tip">a</div>', "> [!TIP]\n> a"],
    ['<div class="callout"><div class="callout callout-info">a</div></div>', "> [!NOTE]\n> a"],
    ['<div class="admonition">a</div>', "> a"],
    ['<div class="note warning">a</div>', "> [!WARNING]\n> a"],
    ['<div class="x-information-macro x-information-macro-tip">a</div>', "> [!TIP]\n> a"],
    ['<dl class="section warning"><dt>Warning<dd>a</dl>', "> [!WARNING]\n> a"],
    ['<div class="message-info">a</div><div class="panel panel-success">b</div>', "a\n\nb"],
    ['<ul><li><blockquote class="note">a</blockquote></ul>', "- > [!NOTE]\n  > a"],
    [
      '<div class="note"></div><div class="tool-tip">a</div><div class="author-info">b</div><div class="info">c</div>',
      "a\n\nb\n\nc",
    ],
  ])("%s", (html, expected) => expect(markdownOf(html)).toBe(expected));
});

describe("formulas", () => {
  const POWER = "<msup><mi>q</mi><mn>7</mn></msup>";
  const SCRIPT = '<script src="/mathjax.js"></script>';

  test.each([
    [
      `<span class="katex"><span class="katex-mathml"><math><semantics>${POWER}<annotation encoding="application/x-tex">q^7</annotation></semantics></math></span><span aria-hidden="true">q7</span></span>`,
    ],
    [
      `<mjx-container><mjx-math aria-hidden="true"></mjx-math><mjx-assistive-mml><math>${POWER}</math></mjx-assistive-mml></mjx-container>`,
    ],
    [
      `<span class="MathJax_Preview">q7</span><span class="MathJax"><nobr aria-hidden="true">q7</nobr><span class="MJX_Assistive_MathML"><math>${POWER}</math></span></span><script type="math/tex">q^7</script>`,
    ],
    [
      `<span class="x-math-element"><span class="x-math-mathml-inline" style="display:none"><math alttext="{\\displaystyle q^7}">${POWER}</math></span><img class="x-math-image" src="/q.svg" alt="q^7"></span>`,
    ],
    ['<span data-math="q^7"><span class="katex"><span aria-hidden="true">q7</span></span></span>'],
    ['<span class="math">\\(q^7\\)</span>'],
    ["<mml:math><mml:msup><mml:mi>q</mml:mi><mml:mn>7</mml:mn></mml:msup></mml:math>"],
    ['<img class="latex" src="/q.png" alt="q^7">'],
  ])("%s", (html) => expect(read(`<p>as ${html}.</p>`)).toMatchObject({ text: "as $q^7$.", markdown: "as $q^7$." }));

  test.each([
    ["<mfrac><mn>3</mn><mrow><mi>x</mi><mo>+</mo><mn>8</mn></mrow></mfrac>", "\\frac{3}{x+8}"],
    ["<msup><mn>10</mn><mn>23</mn></msup><mn>2</mn><mo>&#x2062;</mo><mn>5</mn>", "10^{23}2\\,5"],
    [
      "<munderover><mo>∑</mo><mi>k</mi><mi>n</mi></munderover><mi>sin</mi><msqrt><mi>k</mi></msqrt>",
      "∑_k^n\\sin \\sqrt{k}",
    ],
    [
      "<mover><mi>x</mi><mo>^</mo></mover><mtext>5% of</mtext><mfenced><mi>a</mi><mi>b</mi></mfenced>",
      "\\hat{x}\\text{5\\% of}(a,b)",
    ],
    ['<msup><mi>f</mi><mo>′</mo></msup><menclose notation="updiagonalstrike"><mn>3</mn></menclose>', "f′\\cancel{3}"],
    ["<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr></mtable>", "\\begin{matrix}1 & 2\\end{matrix}"],
  ])("%s", (mathml, tex) => expect(markdownOf(`a<math display="block">${mathml}</math>`)).toBe(`a\n\n$$${tex}$$`));

  test.each([
    [`${SCRIPT}<p>*a* \\(x_1 * y\\) and $z_*$ for $5 or $6</p>`, "\\*a\\* $x_1 * y$ and $z_*$ for $5 or $6"],
    [`${SCRIPT}<p>\\[<br>a_* \\\\<br>b<br>\\]</p>`, "$$a_* \\\\ b$$"],
    ["<p><math><mi>x</mi></math><math><mi>y</mi></math>2</p>", "$x$ $y$ 2"],
    ["<p>\\(a*\\) and $\\frac{a}{b}$</p>", "\\\\(a\\*\\\\) and $\\frac{a}{b}$"],
    [
      '<table><tr><th>a<th>b<tr><td><script type="math/tex">|x|</script><td><math><mn>1</mn></math></table>',
      "| a | b |\n| --- | --- |\n| $\\|x\\|$ | $1$ |",
    ],
  ])("%s", (html, expected) => expect(markdownOf(html)).toBe(expected));

  test("TeX brings no markup into a reader that knows no formulas", () => {
    const tex = "&lt;img src=x> [a](//x) ` \x1b \\";
    const markdown = markdownOf(
      `${SCRIPT}<span class="math" data-tex="${tex}"></span> <code>&lt;u></code> $$${tex} $$`,
    );
    expect(new MarkdownIt({ html: true }).render(markdown)).not.toMatch(/<(?:img|a|u)\b|[^\P{Cc}\n]/u);
  });
});

test.each([
  ['<img alt="a" src="data:," x-lazy-src="/a.jpg">'],
  ['<img alt="a" src="/blank.gif" width="1" data-srcset="/s.jpg 300w,/a.jpg 900w">'],
  ['<img alt="a" src="/blurred.jpg" data-lazyload="/a.jpg">'],
  ['<img alt="a" src="/s.jpg" data-srcset="/a.jpg 900w">'],
  ['<picture><source srcset="/a.jpg"><img alt="a"></picture>'],
  ['<img alt="a"><noscript><img alt="a" src="/a.jpg"></noscript>'],
  ['<noscript><img alt="a" src="/a.jpg"></noscript><img alt="a" src="data:," data-src="/a.jpg">'],
])("the address of %s", (html) => expect(markdownOf(`b ${html}`)).toBe("b ![a](https://e.com/a.jpg)"));

test("a footnote loses its link back", () => {
  expect(markdownOf('<ol><li>a <a href="#r" class="footnote-backref">↩</a></ol>')).toBe("1. a");
});

test("a picture's address gets the width that a script would fill in", () => {
  expect(markdownOf('b <img alt="a" data-src="/a_{width}x.jpg" data-widths="[180, 360]">')).toBe(
    "b ![a](https://e.com/a_360x.jpg)",
  );
});
