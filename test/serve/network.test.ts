import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { story } from "../support/pages.js";
import { serve } from "../support/web.js";
import { lacksOpenssl, makeCertificate, serveSecurely } from "../web/certificate.js";
import { serving } from "./support.js";

// No name server is asked about a name in .invalid.
test("says that a name does not resolve", async () => {
  const { create, finished } = await serving();
  const { outcome, failed } = await finished(await create({ seeds: ["https://mistyped.invalid/"] }));
  expect(failed).toBe(1);
  expect(outcome).toMatchObject({
    faults: ["no-seed"],
    seeds: [{ reason: "dns", rule: expect.stringContaining("mistyped.invalid does not exist") }],
  });
});

test.skipIf(lacksOpenssl)(
  "crawls https with the owner's certificates, and says whose flag is lacking without them",
  async () => {
    const certificate = makeCertificate();
    const seeds = [`https://127.0.0.1:${(await serveSecurely(certificate)).port}/`];
    const first = await serving(["--insecure"]);
    const id = await first.create({ seeds });
    expect((await first.finished(id)).outcome).toMatchObject({
      faults: ["no-seed"],
      parked: [{ cause: expect.stringMatching(/certificate.*owner sets --ca/) }],
    });
    await first.stop();
    const { run } = await serving(["--ca", certificate.file], first.workspace);
    expect(await run("/api/crawls", {}, id)).toMatchObject({ fetched: 2, outcome: { ending: "complete", faults: [] } });
  },
);

test("the scopes host, domain and any each go further", async () => {
  const urls = (): string[] => ["www.one", "docs.one", "two"].map((name) => `http://${name}.invalid:${web.port}/`);
  const web = await serve((path, { headers }) => (path === "/" ? story(headers.host!, ...urls()) : undefined));
  const { create, finished, all } = await serving(["--resolve", `*:${web.port}:127.0.0.1`]);
  for (const [at, scope] of ["host", "domain", "any"].entries()) {
    const crawl = await create({ seeds: [urls()[0]], scope });
    await finished(crawl);
    const fetched = await all("/api/pages", { crawl, state: "fetched" });
    expect(fetched.map(({ url }) => url)).toEqual(urls().slice(0, at + 1));
  }
});

test("works behind a proxy, for whoever has the token", async () => {
  const [name, token] = ["crawl.example.com", "a-long-enough-secret"];
  const web = await serve({ "/": story("kingfisher") });
  const { origin, finished } = await serving(["--token", token, "--allow-host", name], undefined, token);
  const proxy = createServer((from, to) => {
    const options = { method: from.method, headers: { ...from.headers, host: name, "x-forwarded-proto": "https" } };
    from.pipe(
      request(origin + from.url, options, (answer) => answer.pipe(to.writeHead(answer.statusCode!, answer.headers))),
    );
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const outside = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const authorization = `Bearer ${token}`;
  const make = (headers: object) =>
    fetch(`${outside}/api/catalog`, {
      method: "POST",
      body: JSON.stringify({ seeds: [web.url()] }),
      headers: { "content-type": "application/json", origin: `https://${name}`, ...headers },
    });

  expect((await make({})).status).toBe(401);
  expect((await make({ authorization, origin: "https://elsewhere.example" })).status).toBe(403);
  const { id } = await (await make({ authorization })).json();
  const { archivePath } = await finished(id);
  expect((await fetch(`${outside}/api/catalog/${id}`, { method: "DELETE" })).status).toBe(401);
  const events = await fetch(`${outside}/api/events?crawl=${id}`, { headers: { authorization } });
  expect(Buffer.from((await events.body!.getReader().read()).value!).toString()).toContain(`"id":"${id}"`);
  const copy = await fetch(`${outside}${archivePath}?url=${encodeURIComponent(web.url())}`);
  expect(await copy.text()).toContain("Story kingfisher");
  expect(copy.headers.get("content-security-policy")).toContain(`${name}/archive/`);
  const link = await fetch(`${outside}/api/exports/jsonl?crawl=${id}`, { method: "POST", headers: { authorization } });
  expect(await (await fetch(outside + (await link.json()).path)).text()).toContain("kingfisher");
});
