import { Firecrawl } from "@mendable/firecrawl-js";
import { expect, test } from "vitest";
import { anchors, html, words } from "../support/pages.js";
import { freePort } from "../support/postgres.js";
import { program } from "../support/programs.js";
import { serve } from "../support/web.js";
import { follow } from "./runner.js";

const page = (title: string, ...hrefs: string[]) =>
  html(`${title} - Tally`, `<main><h1>${title}</h1><p>${words(title)}</p>${anchors(hrefs)}</main>`);

test.skipIf(!program("curl"))("in place of Firecrawl", async () => {
  const web = await serve({
    "/": page("Manual", "/news/", "/guide/backup/", "/guide/configure/", "/guide/deploy/"),
    "/news/": page("News"),
    "/guide/backup/": page("Backup (guide)"),
    "/guide/configure/": page("Configure (guide)"),
    "/guide/deploy/": page("Deploy (guide)"),
    "/guide/install/": page("Install (guide)"),
  });
  const [port, apiKey] = [await freePort(), "a-token-for-the-guide"];
  const apiUrl = `http://127.0.0.1:${port}`;
  const reader = await follow("firecrawl", {
    sites: { "http://127.0.0.1:8461": web, "http://127.0.0.1:7373": { origin: apiUrl } },
    swap: { "$(openssl rand -hex 24)": apiKey, "dragline serve": `dragline serve --no-external --port ${port}` },
  });
  await reader.run("export");
  const server = reader.start("dragline serve");
  await server.shown();
  await reader.runUntil();

  // LangChain is no dependency. Its loader makes this call to Firecrawl's client.
  const { data } = await new Firecrawl({ apiUrl, apiKey }).crawl(web.url(), {
    limit: 3,
    includePaths: ["^/guide/"],
    pollInterval: 1,
  });
  const lines = data.map(({ metadata, markdown }) => `${metadata!.sourceURL} ${markdown!.split("\n")[0]}\n`);
  expect(lines.sort().join("")).toBe(reader.block("text"));
  server.kill();
  await server.ended;
});
