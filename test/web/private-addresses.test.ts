import { expect, test } from "vitest";
import { checked, page, to } from "../check/support.js";
import { pagesOf } from "../support/workspace.js";
import { crawlFrom } from "./support.js";

// No request here leaves the process. A name under .invalid stands for a public host.
const [PUBLIC, PRIVATE] = ["http://public.invalid", "http://localhost"];

function madeUp(routes: Record<string, string | { location: string }>) {
  const asked: string[] = [];
  const fetcher = ({ url }: Request): Response => {
    asked.push(url);
    const reply = routes[url];
    if (typeof reply === "object") return Response.redirect(reply.location);
    return new Response(reply ?? "", { status: reply ? 200 : 404, headers: { "content-type": "text/html" } });
  };
  return { asked, options: { fetcher, delay: 0 } };
}

const LURES = {
  [`${PUBLIC}/`]: page(
    "public",
    to(`${PRIVATE}/lure`),
    to(`${PRIVATE}:81/lure`),
    to("/hop"),
    to(`${PRIVATE}/both`),
    `<img src="${PRIVATE}/lure.png">`,
  ),
  [`${PUBLIC}/hop`]: { location: `${PRIVATE}/lure-hop` },
  [`${PUBLIC}/robots.txt`]: `Sitemap: ${PRIVATE}/lure.xml\nSitemap: ${PUBLIC}/map.xml`,
  [`${PUBLIC}/map.xml`]: `<urlset><url><loc>${PRIVATE}/lure-listed</loc></url></urlset>`,
  [`${PRIVATE}/`]: page("private", to("/both"), to(`${PRIVATE}:82/neighbour`)),
};

test.each([
  ["one run", [[PUBLIC, PRIVATE]]],
  ["the public seed first", [[PUBLIC], [PRIVATE]]],
  ["the private seed first", [[PRIVATE], [PUBLIC]]],
])("a public page leads to nothing that a private seed has opened, in %s", async (_order, [first, second = []]) => {
  const { asked, options } = madeUp(LURES);
  const { site } = await crawlFrom(first!, { ...options, scope: "any", assets: true });
  await site.crawl(second, options);
  expect(asked.filter((url) => /lure|:81/.test(url))).toEqual([]);
  expect(asked).toEqual(expect.arrayContaining([`${PRIVATE}/both`, `${PRIVATE}:82/neighbour`]));
  const lures = [...(await pagesOf(site)).values()].filter(({ url }) => url.includes("lure"));
  expect(lures.map(({ reason }) => reason)).toEqual(Array(5).fill("private-address"));

  await site.crawl([], { ...options, allowPrivate: true });
  expect(asked).toContain(`${PRIVATE}:81/lure`);
});

test("check probes a private address only for a private page", async () => {
  const { asked, options } = madeUp({
    [`${PUBLIC}/`]: page("public", to(`${PRIVATE}:81/lure`)),
    [`${PRIVATE}/`]: page("private", to(`${PRIVATE}:82/hop`), to("http://other.invalid/hop")),
    [`${PRIVATE}:82/hop`]: { location: `${PRIVATE}:83/neighbour` },
    "http://other.invalid/hop": { location: `${PRIVATE}:84/lure` },
  });
  const { summary } = await checked([`${PUBLIC}/`, `${PRIVATE}/`], options);
  expect([asked.includes(`${PRIVATE}:83/neighbour`), asked.filter((url) => /:8[14]/.test(url))]).toEqual([true, []]);
  expect(summary.unchecked).toMatchObject([{ reason: "private-address", urls: 2 }]);
});

test("a public robots.txt is not followed to a private address", async () => {
  const { asked, options } = madeUp({ [`${PUBLIC}/robots.txt`]: { location: `${PRIVATE}/lure` } });
  const { summary } = await crawlFrom([PUBLIC, PRIVATE], options);
  expect(asked).not.toContain(`${PRIVATE}/lure`);
  expect(summary.parked).toMatchObject([{ cause: expect.stringContaining("is a loopback address") }]);
});
