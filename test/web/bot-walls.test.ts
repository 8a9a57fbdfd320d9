import { expect, test } from "vitest";
import { html, story } from "../support/pages.js";
import { serve } from "../support/web.js";
import { Workspace } from "../support/workspace.js";
import { crawlRoutes, everythingIn } from "./support.js";

const CHALLENGE = html("Just a moment...", '<script>window._cf_chl_opt = {}</script><a href="/why">Why?</a>');

test.each([200, 403, 429, 503])(
  "a challenge with status %i fails as blocked, once, and is not stored",
  async (status) => {
    const routes = { "/": story("home", "/walled"), "/walled": { status, body: CHALLENGE } };
    const { page, site, web } = await crawlRoutes(routes, { retries: 2 });
    expect(page("/walled")).toMatchObject({
      state: "failed",
      reason: "blocked",
      rule: expect.stringContaining("Cloudflare"),
    });
    expect([web.paths(), everythingIn(site.dir).includes("_cf_chl_opt")]).toEqual([["/", "/walled"], false]);
  },
);

test.each([403, 503])("a wall of %i before the whole site is reported, and not evaded", async (status) => {
  const web = await serve(() => ({ status, body: CHALLENGE }));
  const space = new Workspace();
  const { code, stderr } = await space.run("crawl", web.url());
  expect([code, stderr]).toEqual([1, expect.stringContaining("bot wall (Cloudflare)")]);
  expect(everythingIn(space.dir).includes("_cf_chl_opt")).toBe(false);
  for (const { headers } of web.requests) expect(headers["user-agent"]).toMatch(/^dragline\//);
});

test("a seed that is blocked gets advice", async () => {
  const web = await serve(() => ({ status: 403, body: CHALLENGE }));
  expect((await new Workspace().run("crawl", web.url())).stderr).toContain("--contact");
});
