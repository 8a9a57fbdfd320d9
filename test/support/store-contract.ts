import { describe, expect, onTestFinished, test } from "vitest";
import { CrawlUrl } from "../../src/core/crawl-url.js";
import { LinkFlag, packLinks } from "../../src/model/links.js";
import type { VisitRecord } from "../../src/model/records.js";
import type { Batch, Store, UrlFilter } from "../../src/model/store.js";
import { sitemapKey } from "../../src/url/key.js";
import { times, words } from "./pages.js";
import { collect } from "./workspace.js";

const [A, B] = ["http://a.test", "https://b.test:8443"];

function entry(key: string, fields: Partial<CrawlUrl> = {}): CrawlUrl {
  return Object.assign(new CrawlUrl(key, key), fields);
}

function visitOf({ key, fingerprint }: CrawlUrl, fields: Partial<VisitRecord> = {}): VisitRecord {
  return { key, fingerprint, fetchedAt: 1_700_000_000_123, status: 200, bytes: 100, directives: 0, ...fields };
}

const keysOf = (records: readonly { key: string }[]): string[] => records.map(({ key }) => key);

/** What every `Store` must do. `create` makes an empty one. */
export function storeContract(name: string, create: () => Store | Promise<Store>): void {
  async function begin(first: Omit<Batch, "run"> = {}) {
    const store = await create();
    onTestFinished(() => store.close());
    const { id: run } = await store.beginRun(1000);
    const commit = (batch: Omit<Batch, "run">): Promise<void> => store.commit({ run, ...batch });
    await commit(first);
    return { store, commit };
  }

  describe(`${name} as a Store`, () => {
    test("knows nothing at first", async () => {
      const { store } = await begin();
      expect(await store.tally()).toMatchObject({ states: { queued: 0, fetched: 0 }, reasons: {}, bytes: 0 });
      expect([await store.page(`${A}/`), await store.value("settings")]).toEqual([undefined, undefined]);
      expect([await store.find([]), await store.roots(), await collect(store.pages({}))]).toEqual([[], [], []]);
    });

    test("takes any text, score and host name", async () => {
      const [odd, stored] = ["a\0b\ud800c\\u0000", "a\ufffdb\ufffdc\\u0000"];
      const name = words("host", 1500).replaceAll(" ", ".");
      const far = entry(`http://${name}/`, { state: "skipped", reason: "limit", rule: odd });
      const scored = [Infinity, NaN, -Infinity].map((score) => entry(`${A}/${score}`, { score, inQueue: true }));
      const { store } = await begin({
        added: [far, ...scored],
        visits: [visitOf(far, { title: odd, note: odd })],
        hosts: [{ name, pages: 0, lastRequestAt: 0, restUntil: 0, robots: {} }],
        domains: [{ name, trust: 1, given: 0, givingPages: 0, pages: 0 }],
      });
      expect(await store.page(far.key)).toMatchObject({
        record: { origin: far.origin, rule: stored },
        visit: { title: stored, note: stored },
      });
      expect(keysOf((await store.queued([{ origin: A, limit: 3 }]))[0]!)).toEqual(keysOf(scored));
      expect(await collect(store.pages({ host: odd }))).toEqual([]);
    });

    test("gives a record back as it was, by key or fingerprint", async () => {
      const fields: Partial<CrawlUrl> = {
        ...{
          url: `${A}/%7Euser`,
          state: "skipped",
          reason: "robots",
          rule: "it says “no”",
          flags: LinkFlag.Link,
          depth: 3,
        },
        ...{
          via: 2 ** 53 - 1,
          inQueue: true,
          priorityClass: 30,
          score: -2.25,
          lastTry: { reason: "robots", rule: "no" },
          attempts: 1,
          notBefore: 1_700_000_000_123,
        },
        ...{ chain: [1, 2 ** 52], hints: { priority: 0.5 }, duplicateOf: 7, soft404: true },
      };
      const record = entry(`${A}/~user`, fields);
      const { store } = await begin({ added: [record, entry(`${A}/other`)] });
      expect(await store.find([record.key, `${A}/unknown`])).toMatchObject([{ ...fields, origin: A }]);
      expect(keysOf(await store.findByFingerprint([record.fingerprint, 5]))).toEqual([record.key]);
    });

    test("tells apart two URLs with one fingerprint", async () => {
      const first = entry(`${A}/first`);
      const twin = new CrawlUrl(`${A}/twin`, `${A}/twin`, first.fingerprint);
      const { store, commit } = await begin({ added: [twin, first] });
      await commit({ changed: [Object.assign(twin, { depth: 9 })], visits: [visitOf(twin)] });
      expect(await store.find([first.key])).toMatchObject([{ key: first.key, depth: 0 }]);
      expect((await store.page(first.key))?.visit).toBeUndefined();
    });

    test("joins a page with its latest visit, its source and its original", async () => {
      const home = entry(`${A}/`);
      const page = entry(`${A}/copy`, { state: "fetched", via: home.fingerprint, duplicateOf: home.fingerprint });
      const latest = visitOf(page, {
        ...{ title: "Café 🕸", type: "html", mediaType: "text/html", digest: "ab".repeat(32), etag: '"1"' },
        record: { file: "one.warc.gz", offset: 2 ** 32, length: 9 },
        links: packLinks([{ fingerprint: home.fingerprint, flags: LinkFlag.Link }]),
      });
      const { store, commit } = await begin({ added: [home, page], visits: [visitOf(page, { status: 500 })] });
      await commit({ visits: [latest] });
      expect(await store.page(page.key)).toMatchObject({ visit: latest, via: home.key, duplicateOf: home.key });
    });

    test("tallies states, reasons and bytes, without sitemaps", async () => {
      const [page, left] = [entry(`${A}/`), entry(`${B}/`, { state: "skipped", reason: "scope" })];
      const { store, commit } = await begin({ added: [page, left, entry(sitemapKey(`${A}/sitemap.xml`))] });
      [page.state, left.reason] = ["fetched", "depth"];
      await commit({ changed: [page, left], visits: [visitOf(page, { bytes: 2 ** 33 })] });
      await commit({ visits: [visitOf(page, { bytes: 1 })] });
      const { states, reasons, bytes } = await store.tally();
      expect(states).toEqual({ queued: 0, fetched: 1, failed: 0, skipped: 1, retired: 0 });
      expect([reasons, bytes]).toEqual([{ depth: 1 }, 2 ** 33 + 1]);
    });

    test("queues by priority and then by discovery, for each origin", async () => {
      const queued = [0, 2, 0, 1].map((priority, index) => entry(`${A}/${index}`, { inQueue: true, score: priority }));
      const others = [entry(`${B}/`, { inQueue: true, score: 9 }), entry("http://done.test/")];
      const { store, commit } = await begin({ added: [...queued, ...others] });
      const heads = async (limit: number) =>
        (await store.queued([A, "http://done.test", B].map((origin) => ({ origin, limit })))).map(keysOf);
      expect(await heads(3)).toEqual([[`${A}/1`, `${A}/3`, `${A}/0`], [], [`${B}/`]]);
      await commit({ changed: [entry(`${A}/1`), entry(`${A}/2`, { inQueue: true, priorityClass: 10, score: -5 })] });
      expect((await heads(9))[0]).toEqual([`${A}/2`, `${A}/3`, `${A}/0`]);
      const [first = "", second = ""] = await store.queuedOrigins("", 9);
      expect([first, second].sort()).toEqual([A, B]);
      expect([await store.queuedOrigins("", 1), await store.queuedOrigins(first, 9)]).toEqual([[first], [second]]);
      expect(await store.queuedOrigins(second, 9)).toEqual([]);
    });

    test("filters pages", async () => {
      const added = [entry(`${A}/`), entry(`${B}/`, { state: "failed", reason: "dns" }), entry("http://sub.a.test/")];
      const { store } = await begin({ added, visits: [visitOf(added[1]!)] });
      const origins = async (filter: UrlFilter): Promise<string[]> =>
        (await collect(store.pages(filter))).flat().map(({ record }) => record.origin);
      const filters: UrlFilter[] = [{ state: "failed" }, { reason: "dns" }, { origin: B }, { host: "b.test" }];
      for (const filter of [...filters, { host: "b.test:8443" }, { visited: true } as const])
        expect(await origins(filter)).toEqual([B]);
      expect(await origins({ host: "a.test", state: "queued" })).toEqual([A]);
      expect(await origins({ host: "b.test:84" })).toEqual([]);
    });

    test("lists each page once while commits change them", async () => {
      const added = times(2500, (index) => entry(`${A}/${index}`));
      const { store, commit } = await begin({ added });
      const listed: string[] = [];
      for await (const batch of store.pages({ state: "queued" })) {
        const keys = keysOf(batch.map(({ record }) => record));
        listed.push(...keys);
        await commit({ changed: keys.map((key) => entry(key, { state: "fetched" })) });
      }
      expect(listed).toEqual(keysOf(added));
    });

    test("revises a page for a visit or a new standing, and keeps only its latest revision", async () => {
      const [one, two] = [entry(`${A}/1`, { state: "fetched" }), entry(`${A}/2`, { state: "fetched" })];
      const { store, commit } = await begin({ added: [one, two], visits: [visitOf(one), visitOf(two)] });
      const { revision } = (await store.revisions(0, 9)).at(-1)!;
      await commit({ changed: [Object.assign(two, { score: 4 })] });
      expect(await store.countRevisions(revision)).toBe(0);
      await commit({ changed: [Object.assign(one, { duplicateOf: two.fingerprint })] });
      expect(keysOf((await store.revisions(0, 9)).map(({ record }) => record))).toEqual([two.key, one.key]);
      expect(await store.countRevisions(revision)).toBe(1);
    });

    test("keeps a visit's rendering, revises its page when only that differs, and counts what was loaded", async () => {
      const page = entry(`${A}/`, { state: "fetched" });
      const position = { file: "one.warc.gz", offset: 2 ** 32, length: 9, bytes: 30, loaded: 0 };
      const visit = (digit: string) => visitOf(page, { rendered: { ...position, digest: digit.repeat(64) } });
      const { store, commit } = await begin({ added: [page], visits: [visit("a")] });
      const { revision } = (await store.revisions(0, 9)).at(-1)!;
      await commit({ visits: [visit("a")], loadedBytes: 2 ** 33 });
      expect([await store.countRevisions(revision), (await store.tally()).bytes]).toEqual([0, 2 ** 33 + 200]);
      await commit({ visits: [visit("b")] });
      expect(await store.revisions(revision, 9)).toMatchObject([{ visit: visit("b") }]);
    });

    test("replaces hosts, roots, values and archive lengths", async () => {
      const robots = { [A]: { text: "Disallow: /\u00ff\u0000", fetchedAt: 5 } };
      const batch = (size: number) => ({
        hosts: [{ name: "a.test", pages: size, lastRequestAt: 3, restUntil: 4, robots }],
        roots: [{ url: `${A}/docs`, source: "named" as const, folder: "/docs/", weight: size }],
        values: { settings: { depth: size } },
        archive: new Map([["one.warc.gz", size]]),
      });
      const { store, commit } = await begin(batch(1));
      await commit(batch(2));
      expect({
        hosts: await store.hosts(["a.test", "b.test"]),
        roots: await store.roots(),
        values: { settings: await store.value("settings") },
        archive: await store.archiveLengths(),
      }).toMatchObject(batch(2));
    });

    test("keeps every visit in a history, and passes over one that is set aside", async () => {
      const page = entry(`${A}/`, { state: "fetched" });
      const visits = [visitOf(page), visitOf(page, { notModified: true }), visitOf(page, { status: 404, aside: true })];
      const { store } = await begin({ added: [page], visits });
      expect([await store.history(page.key), await store.history(`${A}/unknown`)]).toMatchObject([visits, []]);
      expect((await store.page(page.key))?.visit).toMatchObject(visits[1]!);
    });

    test("holds one change for each URL and run, and lists them by id, run and time", async () => {
      const change = (path: string, at: number) =>
        [A + path, { url: A + path, kind: "changed", at, diff: "é" }] as const;
      const { store, commit } = await begin({ changes: new Map([change("/1", 1), change("/2", 2), change("/3", 3)]) });
      const listed = async (filter = {}) => (await collect(store.changes(filter))).flat();
      const moments = async (filter = {}) => (await listed(filter)).map(({ at }) => at);
      const after = (await listed()).at(-1)!.id;
      await commit({ changes: new Map([[`${A}/3`, undefined]]) });
      await commit({ changes: new Map([change("/1", 4)]) });
      const { id: run } = await store.beginRun(2000);
      await store.commit({ run, changes: new Map([change("/1", 5)]) });
      expect(await listed({ run })).toMatchObject([{ ...change("/1", 5)[1], run }]);
      expect([await moments(), await moments({ after }), await moments({ since: 4 })]).toEqual([
        [2, 4, 5],
        [4, 5],
        [4, 5],
      ]);
    });

    test("finds a URL under its latest mark, or under its own fingerprint", async () => {
      const [one, two] = [entry(`${A}/1`), entry(`${A}/2`)];
      const { store, commit } = await begin({ added: [one, two], marks: new Map([[2 ** 52, one.fingerprint]]) });
      await commit({ visits: [visitOf(two)], marks: new Map([[2 ** 52, two.fingerprint]]) });
      expect(await store.marked([2 ** 52, 7])).toMatchObject([{ mark: 2 ** 52, visit: visitOf(two) }]);
      expect(await store.marked([one.fingerprint])).toMatchObject([{ record: { key: one.key } }]);
    });

    test("replaces blobs and domains", async () => {
      const domain = (pages: number) => ({ name: "a.test", trust: 0.25, given: 0.125, givingPages: 2, pages });
      const { store, commit } = await begin({ blobs: { table: Uint8Array.of(9) }, domains: [domain(1)] });
      await commit({ blobs: { table: Uint8Array.of(0, 255) }, domains: [domain(2)] });
      expect([[...(await store.blob("table"))!], await store.blob("other")]).toEqual([[0, 255], undefined]);
      expect(await store.domains(["a.test", "b.test"])).toEqual([domain(2)]);
    });

    test("adds up trust and duplicates", async () => {
      const [one, two] = [entry(`${A}/1`, { duplicateOf: 5 }), entry(`${A}/2`)];
      const { store, commit } = await begin({ added: [one, two], trust: 1 });
      await commit({ changed: [Object.assign(two, { duplicateOf: 5 })], trust: 0.25 });
      expect(await store.tally()).toMatchObject({ duplicates: 2, trust: 1.25 });
      await commit({ changed: [Object.assign(one, { duplicateOf: undefined })] });
      expect((await store.tally()).duplicates).toBe(1);
    });

    test("counts each page that exports leave out once, by its current visit", async () => {
      const marks = [{}, {}, {}, { duplicateOf: 5 }, { duplicateOf: 5, soft404: true }, {}];
      const pages = marks.map((mark, at) => entry(`${A}/${at}`, { state: "fetched", ...mark }));
      const visits = pages.map((page, at) =>
        visitOf(page, { type: "html", status: at === 5 ? 404 : 200, directives: at === 2 ? 9 : 1 }),
      );
      const { store, commit } = await begin({ added: pages, visits });
      expect(await store.unlisted()).toEqual({ noindex: 2, listings: 1, copies: 1, soft404: 1 });
      await commit({ visits: [{ ...visits[0]!, directives: 0 }] });
      expect((await store.unlisted()).noindex).toBe(1);
    });

    test("keeps removed roots apart, until they are given again", async () => {
      const [one, two] = [`${A}/1`, `${A}/2`];
      const { store, commit } = await begin({ roots: [one, two].map((url) => ({ url, source: "named" })) });
      const urls = async (removed?: boolean) => (await store.roots(removed)).map(({ url }) => url);
      await commit({ roots: [{ url: one, source: "removed" }] });
      expect([await urls(), await urls(true)]).toEqual([[two], [one]]);
      await commit({ roots: [{ url: one, source: "named" }] });
      expect([await urls(), await urls(true)]).toEqual([[one, two], []]);
    });

    test("takes any text, and very long URLs", async () => {
      const page = entry(`${A}/${words("long", 1200).replaceAll(" ", "-")}`, { rule: "a\\u0000\\" });
      const { store } = await begin({
        added: [page],
        visits: [visitOf(page, { title: "before\0between\ud800after" })],
        roots: [{ url: page.url, source: "named" }],
        changes: new Map([[page.url, { url: page.url, kind: "changed", at: 1, diff: "\0" }]]),
      });
      const { record, visit } = (await store.page(page.key))!;
      expect([record.rule, visit?.title]).toEqual([page.rule, expect.stringMatching(/^before.between.+after$/)]);
      expect((await collect(store.changes({}))).flat()).toMatchObject([{ url: page.url, diff: "\0" }]);
    });

    test("keeps letters until the commit after they were read", async () => {
      const notices = [A, B].map((origin) => ({ kind: "notice" as const, url: `${origin}/`, key: `${origin}/` }));
      const { store, commit } = await begin();
      await store.post(notices);
      await expect(store.collect(() => Promise.reject(new Error("cut off")))).rejects.toThrow();
      await commit({});
      const read: unknown[] = [];
      await store.collect(async (messages) => void read.push(...messages));
      expect([read, await store.hasMessages()]).toEqual([expect.arrayContaining(notices), true]);
      await commit({});
      expect(await store.hasMessages()).toBe(false);
    });

    test("a run has no ending until a commit gives it one", async () => {
      const { store, commit } = await begin();
      expect(await store.lastRun()).toMatchObject({ startedAt: 1000, ending: undefined });
      await commit({ ending: "max-pages" });
      expect((await store.lastRun())?.ending).toBe("max-pages");
      expect(await store.beginRun(2000)).toMatchObject({ id: (await store.lastRun())?.id, startedAt: 2000 });
    });

    test("stores nothing of a batch that fails", async () => {
      const { store, commit } = await begin();
      await expect(commit({ added: [entry(`${A}/`)], visits: [visitOf(entry(`${A}/unknown`))] })).rejects.toThrow();
      expect([await store.find([`${A}/`]), (await store.tally()).states.queued]).toEqual([[], 0]);
    });
  });
}
