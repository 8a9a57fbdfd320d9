import { expect, test } from "vitest";
import { extractPage } from "./page.js";

const read = (html: string) => extractPage(`<main>${html}</main>`, { url: "https://e.com/", region: "main" });

test.each([
  ['<div style="display:flex"><span>Aisle 12</span><span>40 in stock</span></div>', "Aisle 12 40 in stock"],
  ['<div class="flex gap-2"><span>red</span><span>green</span></div>', "red green"],
  ['<span style="display:block">Harbour Road,</span><span style="display:block">east</span>', "Harbour Road, east"],
  ["<span>Mar 27, 2025</span><span>5 mins</span>", "Mar 27, 2025 5 mins"],
  ["<span>$116.97</span><span>$145</span><span>Sale</span>", "$116.97 $145 Sale"],
  ["<span>49 €</span><span>64 €</span>", "49 € 64 €"],
  ['7/9/05<i class="icon"></i>7:57', "7/9/05 7:57"],
  ["12<span hidden>x</span>40", "12 40"],
  ['Room 3<span class="badge">12</span>', "Room 3 12"],
  ['<span>19</span><span class="sr-only">.</span><span>99</span>', "19.99"],
  ['<div class="flex"><span>$</span><span>19.</span><span>99</span></div>', "$19.99"],
  ['<span class="price">$549<sup>00</sup></span>', "$549.00"],
  ['<span class="whole">1.034</span><span class="price-fraction">42</span>', "1.034,42"],
  ["<sub>Sale ends soon.</sub> It costs $500<sup>12</sup> a year", "Sale ends soon. It costs $500^12 a year"],
  ['<span class="block">Since 2019.</span><span class="block">5 rooms</span>', "Since 2019. 5 rooms"],
  ["0.4061<wbr>6753, 20<!-- -->25, <mark>19</mark>84", "0.40616753, 2025, 1984"],
  ['<span style="color:red">20</span><span style="color:red">25</span>', "2025"],
  ['<span class="d">4</span><span class="d">1</span>', "41"],
  ["<span>un</span><span>believable</span>", "unbelievable"],
  ["100<sup>2</sup>=10000, 10<sup>−3</sup>, 2<sup>n+1</sup>, 10<sup>2</sup>5", "100^2=10000, 10^−3, 2^(n+1), 10^2 5"],
  ["the 1<sup>st</sup> H<sub>2</sub>O", "the 1st H2O"],
  ["1<sup>1</sup>⁄<sub>2</sub> and <sup>3</sup>/<sub>4</sub>", "1 1⁄2 and 3/4"],
  ['2<span class="frac"><span>a+b</span><span>8</span></span>', "2 (a+b)/8"],
  ['<span><span class="num">3</span><span class="sr-only">/</span><span class="den">8</span></span>', "3/8"],
  ['at -<span class="frac"><span>1</span><span>2</span></span>', "at -1/2"],
  ["10<sup>–3</sup> 10<sup>.5</sup> 2<sup>2<sup>3</sup></sup> $19<sup>.99</sup>", "10^–3 10^.5 2^(2^3) $19.99"],
  ["<span>19<sup>99</sup> €</span> or <span>$19<small>99</small></span>", "19.99 € or $19.99"],
  ['Room 1<span class="post-count">25</span>, May 3<time>14:00</time>', "Room 1 25, May 3 14:00"],
  ["<q>so</q>", "“so”"],
  ["<del>64 €</del><ins>49 €</ins>", "~~64 €~~ 49 €"],
  ['Was<span style="text-decoration: line-through">$64</span>49', "Was ~~$64~~ 49"],
  ["Open<s> on <strike>Sundays</strike> </s>daily<s> </s>now<s></s>", "Open ~~on Sundays~~ daily now"],
])("%s", (html, expected) => expect(read(html)).toMatchObject({ text: expected, markdown: expected }));

test.each([
  ["101<sub>2</sub> x<sub>i</sub>", "101_2 x_i", "101_2 x_i"],
  ['in 2019<sup><a href="#n">3</a></sup>', "in 2019[3]", "in 2019[\\[3\\]](https://e.com/#n)"],
  ['<a href="/1">1</a><a href="/2">2</a>', "1 2", "[1](https://e.com/1) [2](https://e.com/2)"],
  ["<a>914</a><a>44 asked</a>", "914 44 asked", "914 44 asked"],
  ['<h2><s>5</s> 4</h2><p class="line-through">a</p>', "~~5~~ 4\n~~a~~", "## ~~5~~ 4\n\n~~a~~"],
  ["a <del>b<p>c</p><p>d</p></del> e", "a ~~b~~\n~~c~~\n~~d~~\ne", "a ~~b~~\n\n~~c~~\n\n~~d~~\n\ne"],
  ['<ol type="a"><li>x<ol type="I" start="4"><li>y</ol><li>z</ol>', "x\ny\nz", "- a. x\n  - IV. y\n- b. z"],
  ["<dl><dt>a<dd>b</dl><ul><span>1</span><span>22</span></ul>", "a\nb\n1 22", "- **a**\n\n  b\n\n1 22"],
])("%s", (html, text, markdown) => expect(read(html)).toMatchObject({ text, markdown }));
