import type { IncomingHttpHeaders } from "node:http";
import { createServer } from "node:https";
import { describe, expect, test } from "vitest";
import { story } from "../support/pages.js";
import { moved, serve } from "../support/web.js";
import { listen } from "../support/wire.js";
import { Workspace } from "../support/workspace.js";
import { issue, lacksOpenssl, makeCertificate, serveSecurely } from "./certificate.js";
import { httpProxy, socksProxy } from "./proxy-servers.js";
import { crawlFrom, everythingIn } from "./support.js";

describe.skipIf(lacksOpenssl)("https", () => {
  test("an unknown issuer stops the crawl with advice, and --ca lets it go on", async () => {
    const certificate = makeCertificate();
    const { port } = await serveSecurely(certificate);
    const space = new Workspace();
    const refused = await space.run("crawl", `https://127.0.0.1:${port}/`);
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/certificate.*--ca FILE/)]);
    const withKey = space.write("both.pem", Buffer.concat([certificate.key, certificate.cert]));
    expect(await space.json("crawl", "--ca", withKey)).toMatchObject([{ fetched: 2 }]);
    expect(everythingIn(space.dir)).not.toContain("PRIVATE KEY");
  });

  test("--ca adds to NODE_EXTRA_CA_CERTS", async () => {
    const certificate = makeCertificate();
    const { port } = await serveSecurely(certificate);
    const space = new Workspace();
    space.env = { NODE_EXTRA_CA_CERTS: certificate.file };
    expect(await space.json("crawl", `https://127.0.0.1:${port}/`, "--ca", makeCertificate().file)).toMatchObject([
      { fetched: 2 },
    ]);
  });

  test("--ca adds to the system's store, where Node uses that", async () => {
    const certificate = makeCertificate();
    const { port } = await serveSecurely(certificate);
    const space = new Workspace();
    space.env = { NODE_OPTIONS: "--use-openssl-ca", SSL_CERT_FILE: certificate.file };
    const summaries = await space.json("crawl", `https://127.0.0.1:${port}/`, "--ca", issue("other").file);
    expect(summaries).toMatchObject([{ fetched: 2 }]);
  });

  test.each(["socks", "socks4a"])("ALL_PROXY may begin with %s://", async (scheme) => {
    const certificate = makeCertificate();
    const proxy = await socksProxy((await serveSecurely(certificate)).port);
    const space = new Workspace();
    space.env = { ALL_PROXY: `${scheme}://127.0.0.1:${proxy.port}/`, https_proxy: "", HTTPS_PROXY: "" };
    const summaries = await space.json("crawl", "https://secure.invalid/", "--ca", certificate.file, "--delay", "0");
    expect([summaries, [...new Set(proxy.targets)]]).toMatchObject([[{ fetched: 2 }], ["secure.invalid:443"]]);
  });

  test("a webhook has the crawl's proxy and certificates, and none of its headers", async () => {
    const certificate = makeCertificate();
    const posts: IncomingHttpHeaders[] = [];
    const receiver = createServer(certificate, ({ headers }, response) => response.end(`${posts.push(headers)}`));
    const routes = { "/": story("one") };
    const web = await serve(routes);
    const proxy = await httpProxy(web.port, "ann:p@ss:w", undefined, await listen(receiver));
    const access = { proxy: `http://ann:p%40ss%3Aw@127.0.0.1:${proxy.port}`, header: ["X-Team: blue"] };
    const { site } = await crawlFrom(web.url(), { ...access, ca: certificate.file });
    routes["/"] = story("two");
    const { faults } = await site.recrawl({ ...access, webhook: "https://secure.invalid/hook" });
    expect([faults, proxy.targets.at(-1), posts.map((headers) => headers["x-team"])]).toEqual([
      [],
      "secure.invalid:443",
      [undefined],
    ]);
  });

  test("the name is sent and checked, unless --insecure is given", async () => {
    const certificate = makeCertificate();
    const { port, seen } = await serveSecurely(certificate);
    const options = { ca: certificate.file, resolve: `*:${port}:127.0.0.1`, ignoreRobots: true };
    const [right, wrong] = [`https://secure.invalid:${port}/`, `https://other.invalid:${port}/`];
    const { pages } = await crawlFrom([right, wrong], options);
    expect([pages.get(`${right}next`)?.status, pages.get(wrong)?.reason, [...seen]]).toEqual([
      200,
      "tls",
      ["secure.invalid"],
    ]);
    expect(pages.get(wrong)?.rule).not.toContain("--ca");
    expect((await crawlFrom(wrong, { ...options, insecure: true })).summary.status.fetched).toBe(2);
  });

  test("a seed that redirects to https is crawled there", async () => {
    const certificate = makeCertificate();
    const { port } = await serveSecurely(certificate);
    const plain = await serve((path) => moved(`https://127.0.0.1:${port}${path}`, 301));
    const { pages } = await crawlFrom(plain.url(), { ca: certificate.file });
    expect(pages.get(`https://127.0.0.1:${port}/next`)?.status).toBe(200);
  });

  test.each(["http", "https", "socks5h"])("is tunnelled through a proxy that speaks %s", async (scheme) => {
    const certificate = makeCertificate();
    const { port, seen } = await serveSecurely(certificate);
    const proxy = await (scheme === "socks5h"
      ? socksProxy(port, "ann:pw")
      : httpProxy(port, "ann:pw", scheme === "https" ? certificate : undefined));
    const options = { ca: certificate.file, proxy: `${scheme}://ann:pw@127.0.0.1:${proxy.port}`, delay: 0 };
    const { summary } = await crawlFrom("https://secure.invalid/", options);
    expect([summary.status.fetched, [...new Set(proxy.targets)], [...seen]]).toEqual([
      2,
      ["secure.invalid:443"],
      ["secure.invalid"],
    ]);
  });
});

test("https to a plain server suggests http", async () => {
  const web = await serve({});
  const { summary } = await crawlFrom(`https://127.0.0.1:${web.port}/`);
  expect(summary.parked[0]?.cause).toContain("http://");
});
