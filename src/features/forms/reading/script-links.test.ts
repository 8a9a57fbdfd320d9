import { expect, test } from "vitest";
import { scriptLinks } from "./script-links.js";

test.each([
  ['go("/a/b")', "/a/b"],
  ['{"u":"\\/a\\u002Fb?x=1\\u0026y=2"}', "/a/b?x=1&y=2"],
  ["open('page.html#top')", "page.html#top"],
  ["location.href = 'about/team'", "about/team"],
  ["location = 'about'", "about"],
  ["location.replace(`?page=2`)", "?page=2"],
  ['x = "https://example.com/"', "https://example.com/"],
  ['JSON.parse("{\\"next\\":\\"/two\\"}")', "/two"],
  [`write('<a href="list?a=1&amp;b=2">x</a>')`, "list?a=1&b=2"],
  ["/* it's */ s.replace(/['\"]/g, ''); // don't\n n = a / b; go('/after')", "/after"],
])("finds the URL in %s", (code, url) => {
  expect([...scriptLinks(code)]).toEqual([url]);
});

test.each([
  'a = ["text/html", "application/ld+json", "12/31/2020", "dd/mm/yyyy", "and/or", "Europe/Paris", "1.2.3", "/"]',
  'a = ["/^a.*$/", "/foo/gi", "div.item > a", ".html", "#id", "xml.etree.XML", "mailto:a@example.com"]',
  'import a from "/lib/a.json"; import("/lib/b"); require("./c.json")',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the input
  'a = ["/item/" + id, base + "/edit.html", `/item/${id}`, "/item/:id", "/item/{id}", "/item/%s", "/find?q="]',
  'createElementNS("http://www.w3.org/2000/svg"); a = {"@context": "https://schema.org"}',
  '$.post("/save"); fetch("/api/x", { method: "POST" }); xhr.open("POST", "/y/z"); path === "/home"',
  '// "/commented/out"',
])("finds nothing in %s", (code) => {
  expect([...scriptLinks(code)]).toEqual([]);
});
