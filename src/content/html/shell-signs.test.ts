import { expect, test } from "vitest";
import { scanHtml } from "./scan.js";

const SCRIPT = '<script src="/app.js"></script>';
const LINE = "<p>A line of text that the server wrote itself.</p>";
const PROSE = LINE.repeat(60);
const WHOLE = `<nav>${[..."abcdefgh"].map((name) => `<a href="${name}">${name}</a>`).join("")}</nav>${PROSE}`;

test.each([
  ["no text", `<div></div>${SCRIPT}`, "empty"],
  ["only a plea", `<noscript>${LINE}</noscript>${SCRIPT}`, "empty"],
  ["only boilerplate", `<nav>${PROSE}</nav><footer>${PROSE}</footer>${SCRIPT}`, "empty"],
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
  ["a page made on the server", `<div id="root">${WHOLE}</div>${SCRIPT}`, undefined],
  ["an article with a slot", `${PROSE}<div id="ad"></div><script>show("ad")</script>`, undefined],
  ["an application that refreshes", `<meta http-equiv="refresh" content="300"><div id="root"></div>${SCRIPT}`, "empty"],
  ["a handler and no script", '<body onload="build()">', "empty"],
  ["a placeholder without an id", `${WHOLE}<p>Loading…</p>${SCRIPT}`, "sparse"],
  ["a heading about loading", `${WHOLE}<h2>Loading</h2>${SCRIPT}`, undefined],
  ["a script that appends", `${LINE}<script>document.body.appendChild(list)</script>`, "sparse"],
  ["a list with a filter", `<main>${LINE}<input name="q"><ul id="items"></ul></main>${SCRIPT}`, "sparse"],
  ["an article without a menu", `${PROSE}${SCRIPT}`, "possible"],
  ["an article with a mount", `${WHOLE}<div id="more"></div>${SCRIPT}`, "possible"],
  ["an article with an empty menu", `${WHOLE}<nav></nav>${SCRIPT}`, "possible"],
  ["an article with an empty list", `${WHOLE}<div class="wide related"></div>${SCRIPT}`, "possible"],
  ["an article with a template", `${WHOLE}<div id="app">${LINE}{{ title }}</div>${SCRIPT}`, "possible"],
  ["an article that leaves", `${WHOLE}<script>location.replace("/new")</script>`, "possible"],
  ["a short section", `${WHOLE}<section id="root">${LINE}</section>${SCRIPT}`, undefined],
  ["an article with a spacer", `${WHOLE}<div class="clear"></div>${SCRIPT}`, undefined],
  ["a refresh", '<script>location.replace("a")</script><noscript><meta http-equiv="refresh" content="0;a">', undefined],
  ["a search page", `<main>${LINE}<input name="q"><div id="results"></div></main>${SCRIPT}`, undefined],
])("the sign of %s", (_name, markup, sign) => {
  expect(scanHtml(Buffer.from(markup), { agent: "dragline" }).shell).toBe(sign);
});
