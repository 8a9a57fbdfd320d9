import { expect, test } from "vitest";
import { story, times } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { serveWire } from "../support/wire.js";
import { crawlFrom, crawlRoutes } from "./support.js";

test("each hop is a row and a record, and adds no depth", async () => {
  const hops = [301, 302, 303, 307, 308].map((status, index) => [
    `/${index}`,
    { ...moved(`${index + 1}#part`, status), body: `hop ${index}` },
  ]);
  const { page, site, web } = await crawlRoutes(
    { "/": story("home", "/0"), ...Object.fromEntries(hops), "/5": story("end") },
    { depth: 1 },
  );
  expect(page("/3")).toMatchObject({ state: "fetched", status: 307, location: web.url("/4") });
  expect(page("/5")).toMatchObject({ status: 200, depth: 1 });
  expect(String(await site.show(web.url("/2")))).toBe("hop 2");
});

test("each hop passes robots.txt and the filters", async () => {
  const routes = {
    "/robots.txt": served("text/plain", "User-agent: *\nDisallow: /private"),
    "/": story("home", "/a", "/b"),
    "/a": moved("/private"),
    "/b": moved("/old"),
  };
  const { page, web } = await crawlRoutes(routes, { exclude: "/old" });
  expect([page("/private")?.reason, page("/old")?.reason, web.paths().length]).toEqual(["robots", "excluded", 3]);
});

test("a redirect that leads nowhere is a final answer", async () => {
  const replies = {
    "/none": { status: 302 },
    "/app": moved("app://open"),
    "/bad": moved("http://["),
    "/empty": moved(""),
  };
  const { page } = await crawlRoutes({ "/": story("home", Object.keys(replies)), ...replies });
  for (const path of Object.keys(replies))
    expect(page(path)).toMatchObject({ state: "fetched", status: 302, location: undefined });
});

test("twenty hops are followed, and no more", async () => {
  const { page } = await crawlRoutes((path) => {
    const [, name, left] = path.split("/");
    if (!left) return story(path, "/short/20", "/long/21");
    return left === "0" ? story(path) : moved(`/${name}/${Number(left) - 1}`);
  });
  expect([page("/short/0")?.status, page("/long/1")?.reason, page("/long/0")]).toEqual([
    200,
    "redirect-loop",
    undefined,
  ]);
});

test("a loop of two ends", async () => {
  const { summary, web } = await crawlRoutes({ "/": story("home", "/a"), "/a": moved("/b"), "/b": moved("/a") });
  expect([summary.status.reasons["redirect-loop"], web.paths().length]).toEqual([1, 22]);
});

test("a detour that sets a cookie comes back to the page", async () => {
  const { page } = await crawlRoutes((path, { headers }) => {
    if (path === "/check") return moved("/", 302, { "set-cookie": ["=", "ok=1; Domain=127.0.0.1"] });
    return path === "/" ? (headers.cookie === "ok=1" ? story("inside") : moved("/check")) : undefined;
  });
  expect(page("/")?.title).toBe("Story inside");
});

test("pages that take the same detour at once all come back", async () => {
  const paths = times(3, (index) => `/p${index}`);
  const waiting: (() => void)[] = [];
  const { page } = await crawlRoutes((path, { headers }) => {
    if (path === "/") return story("home", paths);
    if (path === "/consent") return moved("/p0", 302, { "set-cookie": "ok=1" });
    if (!paths.includes(path)) return undefined;
    if (headers.cookie) return story(path);
    return (_request, response) => {
      waiting.push(() => response.writeHead(302, { location: "/consent" }).end());
      if (waiting.length === paths.length) for (const answer of waiting) answer();
    };
  });
  expect(paths.map((path) => page(path)?.status)).toEqual([200, 200, 200]);
});

test("robots.txt is followed to another host, and its rules hold for the first", async () => {
  const other = await serve({ "/rules": served("text/plain", "User-agent: *\nDisallow: /a") });
  const { page } = await crawlRoutes({ "/robots.txt": moved(other.url("/rules")), "/": story("home", "/a") });
  expect(page("/a")?.reason).toBe("robots");
});

test("a robots.txt that redirects to a dead end is not asked for without end", async () => {
  const wire = await serveWire({
    "/robots.txt": (socket) => socket.write("HTTP/1.1 302 Found\r\nLocation: /dead\r\nContent-Length: 0\r\n\r\n"),
    "/dead": (socket) => socket.destroy(),
  });
  expect((await crawlFrom(wire.url())).summary.ending).toBe("parked");
  expect(wire.paths.length).toBeLessThan(10);
});
