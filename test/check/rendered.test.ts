import { describe, expect, test } from "vitest";
import { words } from "../support/pages.js";
import { chromium } from "../support/programs.js";
import { serve, served } from "../support/web.js";
import { checked, page, to, told } from "./support.js";

/** Shows the view for its query and hash. */
function application(views: Record<string, string>) {
  const texts = Object.entries(views).map(([name, html]) => [name, `<p>${words(`view${name}`)}</p>${html}`]);
  const code = `root.innerHTML = ${JSON.stringify(Object.fromEntries(texts))}[location.search + location.hash]`;
  return served("text/javascript", code);
}

const SHELL = '<!doctype html><title>App</title>\n</span><div id="root"></div><script src="/app.js"></script>';

describe.skipIf(!chromium())("a check with a browser", { timeout: 120_000 }, () => {
  test("counts the ids and links that scripts make, on each page that shares a shell", async () => {
    const web = await serve({
      "/": page("home", to("/app?a#made"), to("/app?b#made")),
      "/app?a": SHELL,
      "/app?b": SHELL,
      "/app.js": application({ "?a": `<p id="made">${to("/gone")}`, "?b": to("/app?a#absent") }),
    });
    expect(told((await checked(web.url())).findings(), web)).toEqual([
      "error broken-anchor /:5 /app?b#made",
      "error broken-link /app?a /gone",
      "error broken-anchor /app?b /app?a#absent",
    ]);
  });

  test("reads each hash route, and tells the faults of their source once", async () => {
    const web = await serve({
      "/": SHELL,
      "/app.js": application({ "": to("#/a/b"), "#/a/b": to("#/c") + to("/gone"), "#/c": to("#/") }),
    });
    const report = await checked(web.url(), { html: true });
    expect(told(report.findings(), web).sort()).toEqual(["error broken-link /#/a/b /gone", "error html /:2"]);
    expect(report.summary).toMatchObject({ pages: 3, unchecked: [] });
  });
});
