import { expect, test } from "vitest";
import { story } from "../../../test/support/pages.js";
import { moved, serve } from "../../../test/support/web.js";
import { crawlFrom } from "../../../test/web/support.js";

/** Crawls in the order of the links, and gives the cookies that `/last` was asked for with. */
async function cookiesAtLast(routes, seed = "/") {
  const web = await serve({ ...routes, "/last": story("last") });
  await crawlFrom(web.url(seed), { order: "bfs", concurrency: 1 });
  return web.requests.find(({ path }) => path === "/last").headers.cookie;
}

const setting = (cookies, body) => ({ headers: { "set-cookie": cookies }, body });

test("a link that switches the language changes no other page, and its other cookies count", async () => {
  const german = setting(["site_language=de; HttpOnly", "visit=7"], story("Start", "/?lang=en", "/last"));
  const routes = { "/": story("home", "/?lang=de", "/last"), "/?lang=de": german };
  expect(await cookiesAtLast(routes)).toBe("visit=7");
  expect(await cookiesAtLast(routes, "/?lang=de")).toBe("site_language=de; visit=7");
});

test("a switch that redirects is known by its second value", async () => {
  const to = (skin) => moved("/", 302, { "set-cookie": `display=skin%3D${skin}` });
  const home = story("home", "/set?skin=dark", "/set?skin=blue", "/last");
  expect(
    await cookiesAtLast({ "/": home, "/set?skin=dark": to("dark"), "/set?skin=blue": to("blue") }),
  ).toBeUndefined();
});

test.each([
  ["/enter?adult=yes", "adult=yes", "/other"],
  ["/start?sid=9f3a7c1e5b2d4f60", "sid=9f3a7c1e5b2d4f60", "/other?sid=0a1b2c3d4e5f6a7b"],
])("the cookie of %s is kept", async (path, cookie, link) => {
  const routes = { "/": story("home", path), [path]: setting(cookie, story("inside", link, "/last")) };
  expect(await cookiesAtLast(routes)).toBe(cookie);
});

test("a seed's choice outlasts links that repeat it and that change it", async () => {
  const routes = {
    "/?lang=de": setting("lang=de", story("Start", "/a?lang=de")),
    "/a?lang=de": setting("lang=de", story("a", "/b")),
    "/b": story("b", "/b?lang=en"),
    "/b?lang=en": setting("lang=en", story("English", "/last")),
  };
  expect(await cookiesAtLast(routes, "/?lang=de")).toBe("lang=de");
});

test("a session that happens to repeat a parameter is not taken back", async () => {
  const session = "session=user:ann:9f3a7c1e5b2d4f60";
  const routes = {
    "/": story("home", "/posts?user=ann"),
    "/posts?user=ann": setting(session, story("posts", "/photos?user=ann")),
    "/photos?user=ann": setting(session, story("photos", "/photos?user=bob", "/last")),
  };
  expect(await cookiesAtLast(routes)).toBe(session);
});
