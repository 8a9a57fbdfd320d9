import { describe, expect, test } from "vitest";
import { MAX_DOUBTFUL } from "../../src/features/guards/traps.js";
import { madeUpWeb } from "../support/crawls.js";
import { anchors, randomFor, story, times, tree, words } from "../support/pages.js";
import { moved, serve, served } from "../support/web.js";
import { collect, tempSite, Workspace } from "../support/workspace.js";
import { lastNumber, marked, THEMES } from "./theme.js";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const COLOURS = "red green blue black white small large cotton wool silk cheap new".split(" ");

const month = (path) => {
  const [year, number, day] = path.match(/\d+/g).map(Number);
  const step = (by) => `/t/${year + Math.floor((number - 1 + by) / 12)}/${((number + 11 + by) % 12) + 1}/`;
  if (day)
    return [`${day} ${MONTHS[number - 1]} ${year}`, `<p>There are no events on this day.</p>${anchors(step(0))}`];
  const days = times(28, (index) => `<td><a href="${index + 1}/">${index + 1}</a></td>`).join("");
  return [`${MONTHS[number - 1]} ${year}`, `<table><tr>${days}</tr></table>${anchors(step(-1), step(1))}`];
};

// Where each is entered, what it may cost, and the title and content of its pages.
const TRAPS = {
  "a calendar with a page for each day": ["/t/2020/6/", 220, month],
  "a calendar with an export for each month": [
    "/t/cal?m=500",
    80,
    (path) =>
      path.includes("ics")
        ? served("text/calendar", `BEGIN:VCALENDAR\nUID:${path}\n`)
        : [
            "Events",
            `<p>Nothing planned for ${lastNumber(path)}.</p>${anchors(`?m=${lastNumber(path) + 1}`, `?ics&m=${lastNumber(path)}`)}`,
          ],
  ],
  "a relative link that makes ever longer paths": [
    "/t/docs/",
    70,
    (path) => ["Docs", `<p>${words("docs")}</p><p>You are at ${path}</p>${anchors("docs/", "help/", "about/")}`],
  ],
  "a query that grows": [
    "/t/login?next=/",
    50,
    (path) => [
      "Log in",
      `<p>Please give your name and password.</p>${anchors(`/t/login?next=${encodeURIComponent(path)}`)}`,
    ],
  ],
  "named filters in the path": [
    "/t/shop/",
    300,
    (path) => {
      const random = randomFor(path);
      const items = times(30)
        .filter(() => random() < 0.4)
        .map((item) => `<li>${words(`item${item}`, 10)}</li>`);
      return [
        "Shop",
        `<ul>${items.join("")}</ul>${anchors(COLOURS.filter((each) => !path.includes(each)).map((each) => `${each}/`))}`,
      ];
    },
  ],
  "pagination past the end": [
    "/t/list?page=1",
    80,
    (path) => {
      const page = lastNumber(path);
      const rows = page <= 20 ? words(path) : "No results.";
      return [
        `Page ${page}`,
        `<p>Showing ${20 * page + 1} to ${20 * page + 20}</p><p>${rows}</p>${anchors(times(3, (by) => `?page=${page + by + 1}`))}`,
      ];
    },
  ],
  "made-up names that all answer 200": [
    "/t/wiki/start",
    100,
    (path) => [
      "Wiki",
      `<p>This topic has no text so far, so write some.</p>${anchors(times(8, (n) => words(path + n, 3).replaceAll(" ", "-")))}`,
    ],
  ],
};

describe.each(Object.entries(THEMES))("under a theme that is %s", (_, theme) => {
  const page = (made) => (Array.isArray(made) ? theme(...made) : made);

  test.each(Object.entries(TRAPS))("finishes %s, and loses no honest page", async (_, [entrance, allowance, trap]) => {
    const honest = tree(100);
    const web = await serve((path) =>
      path === "/"
        ? theme("Home", `<p>${words("home")}</p>${anchors("/n/0", entrance)}`)
        : path.startsWith("/t/")
          ? page(trap(path))
          : honest(path),
    );
    const { ending, cuts } = await (await tempSite()).crawl(web.url(), { maxPages: 3000 });
    expect(ending).toBe("complete");
    expect(web.paths("/n/")).toHaveLength(100);
    expect(web.paths("/t/").length).toBeLessThanOrEqual(allowance);
    expect(cuts[0]).toMatchObject({ reason: "trap", pattern: expect.stringMatching(/^\/t\//) });
  });

  // What must all be fetched, how many there are, and the site below its home page, which links to /start.
  const HONEST = {
    "an archive by year, month and day with nothing but links": [
      "/post/",
      600,
      (path) => {
        const depth = path.split("/").length - 2;
        if (path.startsWith("/post/")) return ["Post", `<p>${words(path, 40)}</p>`];
        return [
          "Archive",
          anchors(
            depth === 3
              ? [`/post/${path.slice(7).replaceAll("/", "-")}`]
              : times([20, 10, 3][depth], (n) => `${path}/${n}`),
          ),
        ];
      },
    ],
    "a gallery whose pages hold only a picture": [
      "/photo/",
      300,
      (path) => {
        const n = lastNumber(path) || 0;
        return ["Gallery", `<img src="/img/${n}.jpg">${anchors(n < 300 ? [`/photo/${n + 1}`] : [])}`];
      },
    ],
    "tables of measurements": [
      "/data?day=",
      300,
      (path) => {
        const [n, random] = [lastNumber(path) || 0, randomFor(path)];
        return [
          "Weather",
          `<table>${times(12, () => `<tr><td>${(40 * random()).toFixed(1)}</td></tr>`).join("")}</table>${anchors(n < 300 ? [`/data?day=${n + 1}`] : [])}`,
        ];
      },
    ],
    "pagination that leads to files": [
      "/file/",
      200,
      (path) => {
        const n = lastNumber(path) || 0;
        if (path.startsWith("/file/")) return served("application/zip", `PK\x03\x04${words(path)}`);
        return ["Downloads", anchors(`/file/${n}.zip`, n < 199 ? [`/files?page=${n + 1}`] : [])];
      },
    ],
    "one index of many pages with next to no text": [
      "/sku/",
      500,
      (path) =>
        path === "/start"
          ? ["Index", anchors(times(500, (n) => `/sku/${n}`))]
          : [`Item ${lastNumber(path)}`, "<p>In stock.</p>"],
    ],
    "a calendar with events every two years": [
      "/cal?m=",
      240,
      (path) => {
        const n = lastNumber(path) || 0;
        return [
          "Events",
          `<p>${n % 24 === 0 ? words(path, 30) : "No events."}</p>${anchors(n < 240 ? [`/cal?m=${n + 1}`] : [])}`,
        ];
      },
    ],
    "categories that each run past their end": [
      "/item/",
      400,
      (path) => {
        const [category, n] = path.match(/\d+/g)?.map(Number) ?? [];
        if (path === "/start") return ["Categories", anchors(times(4, (each) => `/list?c=${each}&page=0`))];
        if (path.startsWith("/item/")) return ["Item", `<p>${words(path, 20)}</p>`];
        const pages = [2, 8, 30, 60][category];
        return [
          "List",
          anchors(n < pages ? times(4, (k) => `/item/${category}-${n}-${k}`) : [], `?c=${category}&page=${n + 1}`),
        ];
      },
    ],
  };

  test.each(Object.entries(HONEST))("crawls whole %s", async (_, [prefix, count, site]) => {
    const web = await serve((path) =>
      path === "/"
        ? theme("Home", `<p>${words("home")}</p>${anchors("/start")}`)
        : /robots|sitemap|dragline/.test(path)
          ? undefined
          : page(site(path)),
    );
    const { ending } = await (await tempSite()).crawl(web.url(), { maxPages: 4000 });
    expect(ending).toBe("complete");
    expect(new Set(web.paths(prefix)).size).toBe(count);
  });
});

test("keeps to a listing whose entries the sitemap has already given", async () => {
  const web = await serve((path) => {
    if (path === "/sitemap.xml")
      return served(
        "text/xml",
        `<urlset>${times(300, (n) => `<url><loc>${web.url(`/post/${n}`)}</loc></url>`).join("")}</urlset>`,
      );
    if (path.startsWith("/post/")) return story(path);
    const n = lastNumber(path) || 0;
    return /^\/(page\/\d+)?$/.test(path)
      ? marked(
          "Blog",
          anchors(
            times(3, (k) => `/post/${3 * n + k}`),
            n < 99 ? [`/page/${n + 1}`] : [],
          ),
        )
      : undefined;
  });
  await (await tempSite()).crawl(web.url());
  expect(web.paths("/page/")).toHaveLength(99);
});

describe("a verdict", () => {
  const calendar = (path) =>
    path === "/"
      ? story("home", "/cal?m=0")
      : path.startsWith("/cal")
        ? marked("Events", `<p>No events.</p>${anchors(lastNumber(path) < 99 ? [`?m=${lastNumber(path) + 1}`] : [])}`)
        : undefined;

  test("is explained in the summary and by why", async () => {
    const [web, workspace] = [await serve(calendar), new Workspace()];
    const { stderr } = await workspace.ok("crawl", web.url());
    expect(stderr).toContain(`${web.origin}/cal?*: 1 URL`);
    expect(stderr).toMatch(/--trust GLOB or --no-guards/);
    const [{ url }] = await workspace.json("pages", "--reason", "trap");
    expect((await workspace.ok("why", url)).stdout).toMatch(
      /pattern \/cal\?\* has used up its budget on \d+ such pages/,
    );
  });

  test.each([{ guards: false }, { trust: "/cal*" }])("is undone by %o", async (options) => {
    const [web, site] = [await serve(calendar), await tempSite()];
    await site.crawl(web.url());
    expect(web.paths("/cal").length).toBeLessThan(40);
    await site.crawl([], options);
    expect(web.paths("/cal")).toHaveLength(100);
    expect((await collect(site.pages())).filter(({ reason, duplicateOf }) => reason || duplicateOf)).toEqual([]);
  });

  test("rests on what earlier runs have learned", async () => {
    const [web, site] = [await serve(calendar), await tempSite()];
    await site.crawl(web.url(), { maxPages: 5 });
    for (let maxPages = 10; maxPages < 80; maxPages += 5) await site.crawl([], { maxPages });
    expect(web.paths("/cal").length).toBeLessThan(40);
  });

  test("falls when a productive page links to the URL", async () => {
    const routes = (path) => (path === "/news" ? story("news", `/cal?m=${web.paths("/cal").length}`) : calendar(path));
    const [web, site] = [await serve(routes), await tempSite()];
    await site.crawl(web.url());
    const before = web.paths("/cal").length;
    await site.crawl(web.url("/news"));
    expect(web.count(`/cal?m=${before}`)).toBe(1);
  });
});

test("facts without end go after all else, and stop at their bound", { timeout: 180_000 }, async () => {
  const honest = tree(100);
  const { options } = madeUpWeb(({ pathname: path }) => {
    const n = lastNumber(path);
    if (path === "/") return story("home", "/sun/0", "/n/0");
    if (!path.startsWith("/sun/")) return honest(path);
    return marked("Sunrise", `<p>${(randomFor(path)() * 1e4).toFixed(3)}</p>${anchors(`/sun/${n + 1}`)}`);
  });
  const paths = [];
  const run = (await tempSite()).crawl("http://site.test/", { ...options, concurrency: 1, order: "dfs" });
  for await (const { url } of run) paths.push(new URL(url).pathname);
  expect(paths.filter((path) => path.startsWith("/sun/")).length).toBeGreaterThan(MAX_DOUBTFUL);
  expect(paths.slice(0, 200).filter((path) => path.startsWith("/n/"))).toHaveLength(100);
  expect((await run).cuts).toMatchObject([{ reason: "trap", pattern: "/sun/*" }]);
});

describe("kinds of page that no export would hold", () => {
  const NOINDEX = '<meta name="robots" content="noindex">';
  /** Sixty articles, each with a link to a view of its own. */
  async function crawledWith(view, options = {}) {
    const web = await serve((path) => {
      const n = lastNumber(path) || 0;
      if (path.includes("do=")) return view(n);
      if (path.startsWith("/extra/")) return story(path);
      if (!/^\/(w\.php\?id=\d+)?$/.test(path)) return undefined;
      return marked(
        `Topic ${n}`,
        `<p>${words(n)}</p>${anchors(`/w.php?do=show&id=${n}`, n < 59 ? [`/w.php?id=${n + 1}`] : [])}`,
      );
    });
    const summary = await (await tempSite()).crawl(web.url(), options);
    expect(web.count("/w.php?id=59")).toBe(1);
    return { web, summary, views: web.paths("/w.php?do=").length };
  }

  test.each([
    ["are marked noindex", (n) => marked(`History of ${n}`, `<p>Edited ${n + 70} times</p>`, NOINDEX)],
    ["are a login form", (n) => marked("Log in", `<form><input type="password"><input type=hidden value=${n}></form>`)],
    ["redirect to a login form", () => moved("/login", 302)],
    [
      "name another page as canonical",
      (n) => marked(`Topic ${n}`, `<p>${words(n)}</p>`, `<link rel="canonical" href="/w.php?id=${n}">`),
    ],
  ])("are set aside if they %s", async (_, view) => {
    const { summary, views } = await crawledWith(view, { concurrency: 4 });
    expect(views).toBeLessThan(16);
    expect(summary.status.skipped).toBeGreaterThan(44);
  });

  test.each([
    ["have a text of their own", (n) => marked("Draft", `<p>${words(`draft ${n}`)}</p>`, NOINDEX), {}],
    ["lead to pages that nothing else does", (n) => marked("Files", anchors(`/extra/${n}`), NOINDEX), {}],
    ["are wanted all the same", (n) => marked("Stock", `<p>${n + 70} left</p>`, NOINDEX), { ignoreRobots: true }],
    [
      "have a price of their own",
      (n) =>
        marked(`Topic ${n}`, `<p>${words(n)}</p><p>Large: ${n}.99</p>`, `<link rel="canonical" href="/w.php?id=${n}">`),
      {},
    ],
  ])("are all fetched if they %s", async (_, view, options) => {
    expect((await crawledWith(view, options)).views).toBe(60);
  });
});
