import { expect, test } from "vitest";
import { html, words } from "../support/pages.js";
import { chromium } from "../support/programs.js";
import { serve, served } from "../support/web.js";
import { follow } from "./runner.js";

const TITLES = ["The ferry is back", "A new lighthouse", "Storm warning", "Seals in the harbour"];
const ITEMS = TITLES.map((title, at) => `<li><a href="/news/${at + 1}">${title}</a></li>`);

const app = (title: string, code: string) => html(title, `<div id="root"></div><script type="module">${code}</script>`);
const batch = (items: string[], more: boolean) => served("application/json", JSON.stringify({ items, more }));

const NEWS = `
  root.innerHTML = "<main><h1>News</h1><ul></ul><button>Load more</button></main>";
  const button = root.querySelector("button");
  let page = 0;
  button.onclick = async () => {
    const { items, more } = await (await fetch("/api/news?page=" + ++page)).json();
    root.querySelector("ul").insertAdjacentHTML("beforeend", items.join(""));
    if (!more) button.remove();
  };
  button.onclick();`;

const JOBS = `
  root.innerHTML = "<h1>Jobs</h1>";
  const response = await fetch("/api/search", { method: "POST", body: new URLSearchParams({ q: "" }) });
  root.innerHTML += await response.text();`;

const REPORT = `<main><h1>Report</h1><p>Visitors by year.</p>
  <span class="details" onclick="figures.innerHTML = '<tr><th>Year<th>Visitors<tr><td>2025<td>1,200'">Details</span>
  <table id="figures"></table></main>`;

test.skipIf(!chromium())("pages that scripts build", { timeout: 120_000 }, async () => {
  const web = await serve({
    "/news/": app("News", NEWS),
    "/api/news?page=1": batch(ITEMS.slice(0, 2), true),
    "/api/news?page=2": batch(ITEMS.slice(2), false),
    ...Object.fromEntries(TITLES.map((title, at) => [`/news/${at + 1}`, html(title, `<p>${words(title)}</p>`)])),
    "/report": html("Report", REPORT),
    "/jobs": app("Jobs", JOBS),
    "/api/search": "<p>We are looking for a harbour pilot.</p>",
  });
  const reader = await follow("scripts", { sites: { "https://example.com": web } });
  await reader.runUntil("--allow-post");
  expect(web.count("/api/search")).toBe(0);
  await reader.runUntil();
});
