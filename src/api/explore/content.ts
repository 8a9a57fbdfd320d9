import { compareVersions } from "../../content/diff/compare.js";
import { escapeText } from "../../content/markdown/escape.js";
import type { Difference } from "../../model/changes.js";
import { InputError } from "../../model/errors.js";
import { documentOf, type VisitRecord } from "../../model/records.js";
import { PageReader } from "../../products/search/build/page-reader.js";
import { unpack } from "../../products/search/packing.js";
import type { Details } from "../../products/search/search-index.js";
import { toHistory } from "../changes.js";
import { sourceOf } from "../page-source.js";
import { findPage } from "../pages.js";
import { storedSettings } from "../settings/stored.js";
import { storedResponse } from "../stored-body.js";
import type { Explored } from "./explorer.js";

/** A page's main content: from the index where that is up to date, and else from the archive. */
export async function contentOf({ store, home, archive }: Explored, url: string): Promise<Details> {
  const page = await findPage(store, url);
  const { fingerprint } = page.record;
  const source = sourceOf(page);
  if (!source) return { markdown: "", metadata: {} };
  const indexed = (await home.exists()) ? await (await home.reader()).document(fingerprint) : undefined;
  if (indexed?.fetchedAt === page.visit!.fetchedAt && indexed.source.record.offset === source.record.offset) {
    const { markdown, metadata } = indexed.details();
    return { markdown: markdown || indexed.captions.map(escapeText).join("\n\n"), metadata };
  }
  const reader = new PageReader(archive);
  try {
    const [extract] = await reader.answer({ question: "extract", pages: [{ fingerprint, source, boilerplate: [] }] });
    return unpack(extract!.details);
  } finally {
    await reader.close();
  }
}

/** The visit that holds one of the versions which `history` numbers. */
function visitOf(visits: VisitRecord[], version: number, url: string): VisitRecord {
  const history = toHistory(visits);
  const visit = visits[history.findIndex((past) => past.version === version && past.stored)];
  if (visit) return documentOf(visit);
  throw new InputError(`No version ${version} of ${url} is stored. Its history lists the versions that are.`);
}

/** Empty if the two differ in nothing but markup, clocks and tokens. */
export async function differenceOf(crawl: Explored, given: string, from: number, to: number): Promise<Difference> {
  const { key, url } = (await findPage(crawl.store, given)).record;
  const visits = await crawl.store.history(key);
  const read = (version: number) => storedResponse(crawl.archive, url, visitOf(visits, version, url));
  return compareVersions(await read(from), await read(to), (await storedSettings(crawl.store)).region) ?? {};
}
