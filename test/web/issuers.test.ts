import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { describe, expect, test } from "vitest";
import { moved, type Reply, serve, served } from "../support/web.js";
import { type Certificate, issue, lacksOpenssl, serveSecurely } from "./certificate.js";
import { crawlFrom } from "./support.js";

const der = ({ cert }: Certificate): Reply => served("application/pkix-cert", new X509Certificate(cert).raw);

/** A site that sends only its own certificate, below two more and a root. `at` is where it says its issuer's is. */
async function siteWithoutChain(at = "127.0.0.1") {
  const routes: Record<string, Reply> = {};
  const files = await serve(routes);
  const root = issue("root");
  const upper = issue("upper", root, { issuerUrl: files.url("/root") });
  const lower = issue("lower", upper, { issuerUrl: files.url("/upper") });
  const names = "DNS:secure.invalid,IP:127.0.0.1";
  const { port } = await serveSecurely(issue("site", lower, { names, issuerUrl: `http://${at}:${files.port}/lower` }));
  Object.assign(routes, { "/root": der(root), "/upper": der(upper), "/lower": der(lower) });
  return { routes, files, root, upper, lower, port, url: `https://127.0.0.1:${port}/` };
}

describe.skipIf(lacksOpenssl)("a server that leaves out its issuers", () => {
  test("is crawled, and their server gets no credentials", async () => {
    const { url, root, files } = await siteWithoutChain();
    const { summary } = await crawlFrom([url], { ca: root.file, user: "ann:pw", external: false });
    expect([summary.status.fetched, files.paths()]).toEqual([2, ["/lower", "/upper"]]);
    expect(files.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  });

  test("their files may be PEM or PKCS #7, and may have moved", async () => {
    const { url, root, upper, lower, routes } = await siteWithoutChain();
    const both = ["-certfile", root.file, "-certfile", upper.file];
    const bundle = execFileSync("openssl", ["crl2pkcs7", "-nocrl", "-outform", "DER", ...both]);
    routes["/lower"] = moved("/lower.pem");
    routes["/lower.pem"] = served("text/plain", lower.cert);
    routes["/upper"] = served("application/pkcs7-mime", bundle);
    expect((await crawlFrom(url, { ca: root.file })).summary.status.fetched).toBe(2);
  });

  test("is refused if its root is unknown, although that is offered too", async () => {
    const { url, files } = await siteWithoutChain();
    const { summary } = await crawlFrom(url);
    expect([summary.status.fetched, summary.parked[0]?.cause]).toEqual([0, expect.stringContaining("--ca FILE")]);
    expect(files.paths()).toContain("/root");
  });

  test("is refused if the file holds another's certificate, or the name is wrong", async () => {
    const { url, root, routes, port } = await siteWithoutChain();
    const options = { ca: root.file, resolve: `*:${port}:127.0.0.1`, ignoreRobots: true, allowPrivate: true };
    const other = `https://other.invalid:${port}/`;
    expect((await crawlFrom(other, options)).pages.get(other)?.rule).toContain("altnames");
    routes["/lower"] = der(issue("lower", root));
    expect((await crawlFrom(url, options)).pages.get(url)?.reason).toBe("tls");
  });

  test.each([
    [{}, "loopback address"],
    [{ allowPrivate: true, external: false }, "--no-external"],
    [{ allowPrivate: true, blockHosts: ["localhost"] }, "--block-hosts"],
  ])("with %j, their server is not asked: %s", async (options, cause) => {
    const { root, files, port } = await siteWithoutChain("localhost");
    const pinned = { ca: root.file, resolve: `secure.invalid:${port}:127.0.0.1`, ...options };
    const { summary } = await crawlFrom(`https://secure.invalid:${port}/`, pinned);
    expect([summary.parked[0]?.cause, files.paths()]).toEqual([expect.stringContaining(cause), []]);
  });
});
