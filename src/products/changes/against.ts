import { compareVersions, linkKey, type Version } from "../../content/diff/compare.js";
import { withoutTokens } from "../../content/diff/noise.js";
import type { ChangeRecord } from "../../model/changes.js";
import { documentOf, type VisitRecord } from "../../model/records.js";
import type { PageRecord, StoreReader } from "../../model/store.js";
import { originOf, targetOf } from "../../url/key.js";
import { inScope, isExportable, isFeedPage, isLeftOut, type Scope } from "./report.js";

export interface Side {
  store: StoreReader;
  read(url: string, visit: VisitRecord): Promise<Version>;
}

/** Origins that both crawls have stand for themselves. The others of their roots are paired in order, as staging with production. */
async function twinOrigins(from: StoreReader, to: StoreReader): Promise<Map<string, string>> {
  const originsOf = async (store: StoreReader): Promise<Set<string>> =>
    new Set((await store.roots()).map(({ url }) => originOf(url)));
  const [ours, theirs] = [await originsOf(from), await originsOf(to)];
  const onlyOurs = [...ours].filter((each) => !theirs.has(each));
  const onlyTheirs = [...theirs].filter((each) => !ours.has(each));
  // A landing place comes after its seed, and is where the pages are, so the pairing starts from the end.
  return new Map(
    onlyOurs.flatMap((origin, index) => {
      const twin = onlyTheirs.at(index - onlyOurs.length);
      return twin ? [[origin, twin] as const] : [];
    }),
  );
}

function contentOf(page: PageRecord | undefined): VisitRecord | undefined {
  return page?.record.state === "fetched" && !page.record.soft404 && page.visit?.record && page.visit.status! < 300
    ? page.visit
    : undefined;
}

/** A URL that a crawl has not got round to, or could not or would not fetch, may well be there. */
function isUnknown(page: PageRecord | undefined): boolean {
  return page !== undefined && page.record.state !== "fetched" && page.record.reason !== "gone";
}

async function* pairs(
  from: Side,
  to: Side,
  scope: Scope,
): AsyncIterable<[page: PageRecord, twin: PageRecord | undefined]> {
  const twins = await twinOrigins(from.store, to.store);
  for await (const batch of from.store.pages({ state: "fetched" })) {
    for (const page of batch) {
      const { auxiliary, origin, key } = page.record;
      if (auxiliary || !(contentOf(page) || page.visit?.location)) continue;
      const twin = await to.store.page((twins.get(origin) ?? origin) + targetOf(key));
      const isHeld = (each: PageRecord | undefined): boolean =>
        contentOf(each) !== undefined && !isLeftOut(each!.record) && isExportable(each!.visit!, scope);
      if (
        isHeld(page) ||
        isHeld(twin) ||
        page.visit!.location ||
        (scope.all && !isFeedPage((await from.store.page(key))!))
      )
        yield [page, twin];
    }
  }
}

function redirectsElsewhere({ record, visit }: PageRecord, twin: PageRecord | undefined): boolean {
  if (!visit?.location || !twin?.visit?.location || twin.record.state !== "fetched") return false;
  const origins = [record.origin, twin.record.origin];
  return withoutTokens(linkKey(visit.location, origins)) !== withoutTokens(linkKey(twin.visit.location, origins));
}

/** How one crawl differs from another, path by path. */
export async function* changesAgainst(ours: Side, theirs: Side, scope: Scope): AsyncIterable<ChangeRecord> {
  for await (const [page, twin] of pairs(ours, theirs, scope)) {
    const [visit, earlier] = [page.visit!, contentOf(twin)];
    const base = { url: page.record.url, at: visit.fetchedAt };
    if (redirectsElsewhere(page, twin)) yield { ...base, kind: "moved", location: visit.location };
    if (!contentOf(page)) continue;
    if (!earlier && !isUnknown(twin)) yield { ...base, kind: "added" };
    if (!earlier || documentOf(earlier).digest === documentOf(visit).digest) continue;
    const { difference, rest } = await compareVersions(
      await theirs.read(twin!.record.url, earlier),
      await ours.read(base.url, visit),
      { region: scope.region, guesses: !scope.all },
    );
    const change = inScope({ ...base, kind: "changed", ...difference, rest, isMinor: !difference }, scope);
    if (change && (difference || rest)) yield change;
  }
  for await (const [page, twin] of pairs(theirs, ours, scope)) {
    if (!contentOf(page) || contentOf(twin) || isUnknown(twin)) continue;
    const { record, visit } = twin ?? page;
    yield {
      url: record.url,
      at: visit!.fetchedAt,
      kind: visit!.location ? "moved" : "removed",
      location: visit!.location,
    };
  }
}
