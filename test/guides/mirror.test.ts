import { expect, test } from "vitest";
import { serve, served } from "../support/web.js";
import { follow } from "./runner.js";
import { KIT, rockPools } from "./sites.js";

test("a mirror and an archive", async () => {
  const routes = rockPools();
  routes["/docs/kit"] = KIT.replace("</head>", '<link rel="stylesheet" href="/style.css"></head>');
  routes["/style.css"] = served("text/css", "body { color: navy }");
  const web = await serve(routes);
  const swap = { "copy/example.com": `copy/127.0.0.1_${web.port}` };
  const reader = await follow("mirror", { sites: { "https://example.com": web }, swap });
  await reader.runUntil("recrawl");
  routes["/docs/kit"] = routes["/docs/kit"].replace("12 euros", "15 euros");
  await reader.runUntil("import");
  expect(await reader.also("cat copy/*/docs/kit.html")).toMatch(/href="\.\.\/style\.css".*15 euros/s);
  const requests = web.requests.length;
  await reader.runUntil();
  expect(web.requests).toHaveLength(requests);
});
