import { expect, test } from "vitest";
import { scanHtml } from "./scan.js";

const SCRIPT = '<script src="/app.js"></script>';
const LINE = "<p>A line of text that the server wrote itself.</p>";
const PROSE = LINE.repeat(60);

test.each([
  ["no text", `<div></div>${SCRIPT}`, "empty"],
  ["only a plea", `<noscript>${LINE}</noscript>${SCRIPT}`, "empty"],
  ["only furniture", `<nav>${PROSE}</nav><footer>${PROSE}</footer>${SCRIPT}`, "empty"],
  ["an application in a heavy theme", `${PROSE}<div id="app"><div id="spinner"></div></div>${SCRIPT}`, "empty"],
  ["a custom root", `${PROSE}<app-root>Loading…</app-root>${SCRIPT}`, "empty"],
  ["an empty main element", `${PROSE}<main> </main>${SCRIPT}`, "empty"],
  ["a heading and a mount", `${PROSE}<main>${LINE}<ul id="products"></ul></main>${SCRIPT}`, "sparse"],
  ["a placeholder", `${PROSE}<div id="reviews">Loading reviews</div>${SCRIPT}`, "sparse"],
  ["a plea beside little text", `${LINE}<noscript>Please enable JavaScript.</noscript>${SCRIPT}`, "sparse"],
  ["a script that writes", `${LINE}<script>document.write(quotes)</script>`, "sparse"],
  ["a script that leaves", `${LINE}<script>location.href = "/new"</script>`, "sparse"],
  ["a script that fills its mount", `${PROSE}<div id="list"></div><script>list.innerHTML = all</script>`, "sparse"],
  ["no script", '<div id="root"></div>', undefined],
  ["data that does not run", '<div id="root"></div><script type="application/ld+json">{}</script>', undefined],
  ["a page made on the server", `<div id="root">${LINE}</div>${SCRIPT}`, undefined],
  ["an article with a slot", `${PROSE}<div id="ad"></div><script>show("ad")</script>`, undefined],
  ["a refresh", '<script>location.replace("a")</script><noscript><meta http-equiv="refresh" content="0;a">', undefined],
  ["a search page", `<main>${LINE}<input name="q"><div id="results"></div></main>${SCRIPT}`, undefined],
])("the sign of %s", (_name, markup, sign) => {
  expect(scanHtml(Buffer.from(markup), { agent: "dragline" }).shell).toBe(sign);
});
