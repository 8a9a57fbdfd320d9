import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type ParsedPage, parse } from "../../src/core/parse/parser.js";
import type { Site } from "../../src/index.js";
import type { FetchResponse } from "../../src/model/fetcher.js";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { anchors, html, randomFor, story, times, words } from "../support/pages.js";
import { listen } from "../support/wire.js";
import { collect, tempSite, Workspace } from "../support/workspace.js";
import { emptyCluster, hasServers, servers } from "./support.js";

/** Characters from a range that do not compress, or an index would hold them after all. */
function noise(key: number, length: number, first = 0x61, kinds = 26): string {
  const random = randomFor(key);
  return times(length, () => String.fromCodePoint(first + Math.floor(kinds * random()))).join("");
}

const hostOf = (key: number, length: number) => `${noise(key, length).replace(/(.{49})./g, "$1.")}x.test`;

const long = fc
  .tuple(
    fc.nat(),
    fc.constantFrom(70, 900, 2100, 3000, 9000),
    fc.constantFrom([0x61, 26], [0x30, 10], [0x430, 32], [0x4e00, 9000], [0x1d400, 50], [0x300, 100], [1, 8]),
  )
  .map(([key, length, [first, kinds]]) => noise(key, length, first, kinds));
const odd = fc.constantFrom(
  ...["\0", "\ud800", "\udfff", "\uffff", "\u{10ffff}", "\x7f\x85", "\\", "'", "{,}", "%00", "$1", "a:*&!", " ", "-"],
  ...["\\u0000", "\\\\u0000", "\\ud800", "\\udc00\\ud800", "\\x00", "&#0;", "&#xD800;", "&#x110000;", "NULL"],
);
const text = fc.array(fc.oneof(odd, odd, long), { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join(""));
const number = fc.constantFrom(
  ...["1e999", "-1e999", "NaN", "Infinity", "1e-400", "5e-324", "-1", "0", "2147483648", "9223372036854775808"],
  ...["9".repeat(400), "0.5"],
);
const date = fc.oneof(
  number,
  fc.constantFrom("+275760-09-13T00:00:00Z", "-271821-04-20T00:00:00Z", "0000-00-00", "0001-01-01", "9999-12-31"),
  fc.constantFrom("Fri, 31 Dec 275759 23:59:59 GMT", "2020-01-01T00:00:00.123456789Z", "1969-12-31T23:59:59Z"),
);
const host = fc.tuple(fc.nat(), fc.constantFrom(240, 260, 2660, 3000, 9000)).map((given) => hostOf(...given));
const values = fc.record({
  texts: fc.array(text, { minLength: 24, maxLength: 24 }),
  numbers: fc.tuple(number, number, number),
  dates: fc.tuple(date, date, date),
  hosts: fc.tuple(host, host, host),
});
type Values = typeof values extends fc.Arbitrary<infer Value> ? Value : never;

/** By path. */
type Replies = Record<string, [status: string, headers: string[], body: string | Buffer]>;

function siteOf({ texts, numbers, dates, hosts }: Values, name: string, port: number, edition: number): Replies {
  const t = (at: number) => texts[(at + edition) % texts.length]!;
  const far = (at: number) => `http://${hosts[at]}:${port}/`;
  const prose = (path: string) => `<p>${words(name + path)} ${words(edition, 30)}.</p>`;
  const page = (path: string, head = "") =>
    `<html lang="${t(0)}"><title>${t(1)}</title>${head}<main><h1>${t(2)}</h1>${prose(path)}<p>${t(3)}</p>
    <a href="/sitemap-entry">${t(4)}</a><img alt="${t(5)}" src="/${t(6)}"><time datetime="${dates[0]}">then</time></main>`;
  const data = `{"@type":"Article","headline":"${t(7)}","author":${JSON.stringify(t(8))},"datePublished":"${dates[1]}"}`;
  const meta = `<meta name="robots" content="max-snippet:${numbers[0]}, ${t(9)}"><meta name="description" content="${t(10)}">
    <link rel="alternate" type="application/rss+xml" href="/feed"><script type="application/ld+json">${data}</script>`;
  const entry = (url: string) =>
    `<url><loc>${url}</loc><lastmod>${dates[2]}</lastmod><priority>${numbers[1]}</priority><changefreq>${t(11)}</changefreq></url>`;
  const type = "Content-Type: text/html; charset=utf-8";
  const paths = ["/headers", "/type", "/utf-16", "/moved", "/json", "/text", `/barred${t(12)}`, `/q?${t(13)}`];
  return {
    "/robots.txt": [
      "200 OK",
      [],
      `User-agent: *\nDisallow: /barred${t(12)}\nAllow: /${t(14)}\nSitemap: ${far(0)}\nSitemap: http://${name}/map`,
    ],
    "/map": ["200 OK", [], `<urlset>${entry(`http://${name}/sitemap-entry`)}${entry(far(1))}</urlset>`],
    "/feed": [
      "200 OK",
      [],
      `<rss><channel><title>${t(15)}</title><item><link>/text</link><pubDate>${dates[0]}</pubDate></item></channel></rss>`,
    ],
    "/": ["200 OK", [type], page("/", meta) + anchors(paths, far(2))],
    "/sitemap-entry": ["200 OK", [type], page("/sitemap-entry", `<link rel="canonical" href="${far(0)}">`)],
    "/headers": [
      `200 ${t(16)}`,
      [
        type,
        `ETag: "${t(17)}"`,
        `Last-Modified: ${dates[1]}${t(18)}`,
        `X-Robots-Tag: ${t(19)}`,
        `Content-Signal: ${t(20)}`,
        `Set-Cookie: a=${t(21)}; Max-Age=${numbers[2]}; Expires=${dates[2]}`,
        `Cache-Control: max-age=${numbers[0]}`,
        `Date: ${dates[0]}`,
        `Link: <${far(1)}>; rel=next`,
        `Content-Language: ${t(0)}`,
      ],
      page("/headers"),
    ],
    "/type": ["299 OK", [`Content-Type: text/${t(22)}; charset=${t(23)}`], page("/type")],
    "/utf-16": ["200 OK", ["Content-Type: text/html"], Buffer.from(`\ufeff${page("/utf-16")}`, "utf16le")],
    "/moved": ["301 Moved", [`Location: ${far(1)}${t(13)}`], ""],
    "/json": ["200 OK", ["Content-Type: application/json"], data],
    "/text": ["200 OK", ["Content-Type: text/plain; charset=utf-8"], `${t(1)}\n${words(name)}\n${t(3)}`],
  };
}

/** All that a user can read of a crawl, apart from times and places in the archive. */
async function contentOf(site: Site) {
  const fields = ["state", "reason", "rule", "status", "type", "mediaType", "title", "note", "location"];
  const byUrl = (rows: { url: string }[], names: string[]) =>
    Object.fromEntries(rows.map((row) => [row.url, JSON.stringify(row, names)]));
  await site.index();
  return {
    pages: byUrl(await collect(site.pages()), fields),
    documents: Object.values(byUrl(await collect(site.documents()), ["title", "text", "markdown", "language"])).sort(),
    hits: (await site.search("then", { limit: 1000 })).length,
    changes: byUrl(await collect(site.changes()), ["kind"]),
  };
}

describe.skipIf(!hasServers)("extreme values", { timeout: 240_000 }, () => {
  const started = servers();

  test("are crawled, recrawled, indexed and imported in PostgreSQL as in a folder", async () => {
    const sites = fc.sample(values, { numRuns: Number(process.env.PROPERTY_RUNS ?? 8) });
    let webs: Replies[] = [];
    const server = createServer((socket) =>
      socket.on("data", (bytes) => {
        const [, path, name] = /^GET (\S+) .*?^host: (\S+)/ims.exec(bytes.toString("latin1")) ?? [];
        const replies = webs[Number(/^site(\d+)\.test:/.exec(name ?? "")?.[1])];
        const [status, headers, body] = replies?.[path!] ?? ["404 No", [], ""];
        const head = [`HTTP/1.1 ${status}`, ...headers, "Connection: close", "", ""].join("\r\n");
        socket.end(Buffer.concat([Buffer.from(head), Buffer.from(body)]));
      }),
    );
    const port = await listen(server);
    const publish = (edition: number) => {
      webs = sites.map((given, at) => siteOf(given, `site${at}.test:${port}`, port, edition));
    };
    publish(0);
    const seeds = sites.map((_, at) => `http://site${at}.test:${port}/`);
    const access = { resolve: [`*:${port}:127.0.0.1`], allowPrivate: true, delay: 0, retries: 0 };
    const [folder, { site: cluster, founding }] = [await tempSite(), await emptyCluster(started)];
    await folder.crawl(seeds, { ...access, scope: "any" });
    await cluster.crawl(seeds, { ...access, ...founding, scope: "any" });
    const first = await contentOf(folder);
    expect(await contentOf(cluster)).toEqual(first);
    expect(first.hits).toBeGreaterThanOrEqual(sites.length);
    expect(Object.values(first.pages).join()).toContain("the host name is longer than 253 characters");

    publish(1);
    for (const site of [folder, cluster]) await site.recrawl({ all: true });
    expect(await contentOf(cluster)).toEqual(await contentOf(folder));

    const files = readdirSync(join(folder.name, "warc")).map((name) => join(folder.name, "warc", name));
    const [intoFolder, into] = [await tempSite(), await emptyCluster(started)];
    expect(await into.site.import(files, into.founding)).toEqual(await intoFolder.import(files));
    expect(await contentOf(into.site)).toEqual(await contentOf(intoFolder));
  });

  test("a link to an overlong host name outside the scope is only that", async () => {
    const far = `http://${hostOf(1, 3000)}/`;
    const { options } = madeUpWeb(({ pathname }) => (pathname === "/" ? story(1, far) : undefined));
    const { site, founding } = await emptyCluster(started);
    await site.crawl("http://site.test/", { ...options, ...founding });
    expect(await fatesOf(site)).toEqual({ "http://site.test/": "fetched", [far]: "scope" });
  });

  test("a host that asks for an endless pause is parked", async () => {
    const pauses = ["1e999", "9".repeat(400), "9223372036854775808", "Fri, 31 Dec 275759 23:59:59 GMT"];
    const { options } = madeUpWeb(({ hostname, pathname }) => {
      const pause = pauses[Number(hostname[4])]!;
      if (hostname.startsWith("wait"))
        return pathname === "/" ? { status: 429, headers: { "retry-after": pause } } : undefined;
      return pathname === "/robots.txt" ? `User-agent: *\nCrawl-delay: ${pause}` : story(hostname);
    });
    const seeds = ["wait1", "wait2", "wait3", "slow0", "slow1", "slow2"].map((name) => `http://${name}.test/`);
    const { site, founding } = await emptyCluster(started);
    expect(await site.crawl(seeds, { ...options, ...founding })).toMatchObject({ ending: "parked" });
    expect(await fatesOf(site)).toEqual(await fatesOf((await crawled(seeds, options)).site));
  });

  test("a page with more words than a tsvector holds is found by its first", async () => {
    const many = times(20_000, (at) => noise(at, 60)).join(" ");
    const { options } = madeUpWeb(({ pathname }) =>
      pathname === "/" ? html("Big", `<p>kingfisher ${many} ${"again ".repeat(20_000)}</p>`) : undefined,
    );
    const { site, founding } = await emptyCluster(started);
    await site.crawl("http://site.test/", { ...options, ...founding });
    expect(await site.search("kingfisher")).toHaveLength(1);
  });

  test("a short page whose links come to more than a string holds is read in part", async () => {
    const base = `<base href="http://site.test/${noise(1, 8000)}/">`;
    const body = Buffer.from(html("Many", anchors(times(70_000, String)), base));
    const response = { kind: "response", url: "http://site.test/", status: 200, body } as FetchResponse;
    Object.assign(response, {
      headers: new Map([["content-type", ["text/html"]]]),
      responseHead: "",
      requestHead: "",
      startedAt: 0,
    });
    const setup = { agent: "dragline", maxSize: 1e8, timeoutMs: 60_000, ignoreRobots: false };
    const { links, note } = (await parse({ response, flags: 0, anchors: false, readers: [] }, setup)) as ParsedPage;
    expect([links.length, note]).toEqual([7979, "only part was read: its links are too long in all"]);
  });

  test("an archive's page at a host name that cannot exist is left out", async () => {
    const http = `HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n${story(1)}`;
    const record = (name: string) =>
      `WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2020-01-01T00:00:00Z\r\nWARC-Target-URI: http://${name}/\r\n` +
      `Content-Length: ${http.length}\r\n\r\n${http}\r\n\r\n`;
    const work = new Workspace();
    work.write("other.warc", record(hostOf(1, 3000)) + record("site.test"));
    const { site, founding } = await emptyCluster(started);
    expect(await site.import(join(work.root, "other.warc"), founding)).toMatchObject({
      visits: 1,
      omitted: { unreadable: 1 },
    });
    expect(await site.search("story")).toHaveLength(1);
  });
});
