import { createWriteStream } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { ByteSource } from "../../content/http/byte-source.js";
import { type Body, unlessUnreadable } from "../../model/fetcher.js";
import { LIMITS } from "../../model/limits.js";
import { isOwners, type Root, type WarcPosition } from "../../model/records.js";
import type { Store } from "../../model/store.js";
import type { ArchivedRun, Catalogue, Listed } from "../../products/repair/catalogue.js";
import { Inference, type Sighting, seedsFor } from "../../products/repair/inference.js";
import type { Place } from "../../products/repair/repair.js";
import { type ArchivedPage, Replay, type ReplayedRun } from "../../products/repair/replay.js";
import { runInfoIn } from "../../products/repair/run-info.js";
import { urlKey } from "../../url/key.js";
import { readResponse } from "../../warc/reader.js";
import { storedBody, storedResponse } from "../read/stored-body.js";
import { setupOf } from "../run/engine.js";
import type { StoredCredentials } from "../settings/credentials.js";
import { makePlan } from "../settings/plan.js";
import { type ResolvedPlan, resolvePlan } from "../settings/stored.js";

const MAX_BODY_IN_MEMORY = 4 << 20;

function positionOf({ file, offset, length }: WarcPosition): WarcPosition {
  return { file, offset, length };
}

/** How a replay is set up: with the stored settings, and with the seeds that are given or that imported pages need. */
export async function planReplay(
  store: Store,
  archive: string,
  { seeds = [], remove = [], imported }: { seeds?: Root[]; remove?: string[]; imported: Iterable<Sighting> },
): Promise<Pick<ResolvedPlan, "formerRoots"> & Omit<ReplayedRun, "id" | "startedAt" | "isRecrawl">> {
  const known = new Set((await store.roots()).map(({ url }) => urlKey(url)));
  const plan = await makePlan([], { anonymous: true });
  const resolved = await resolvePlan(
    { ...plan, seeds: seeds.filter(({ url }) => !known.has(urlKey(url))), remove },
    store,
  );
  const credentials = await store.value<StoredCredentials>("credentials");
  const signedIn = (credentials?.site.length ?? 0) > 0;
  const added = seedsFor(imported, { ...resolved, signedIn });
  const keys = new Set(added.map(({ url }) => urlKey(url)));
  return {
    ...resolved,
    formerRoots: resolved.formerRoots.filter((url) => !keys.has(urlKey(url))),
    ...setupOf(resolved.settings),
    ...{ store, signedIn, roots: resolved.roots.concat(added), seeds: resolved.seeds.concat(added) },
    // Those of the plan would say that the crawl has no credentials.
    values: { settings: resolved.values.settings, credentials },
    reread: (url, visit) => storedResponse(archive, url, visit),
  };
}

/** Adds to a database the runs, or the parts of runs, that only the archive knows of. */
export class Rebuild {
  /** The visits that were made again. */
  visits = 0;
  /** The keys of the pages whose latest record refers to a body that is gone. */
  readonly lost = new Set<string>();
  readonly inference = new Inference();
  /** Whether a run's settings had to be inferred. */
  guessesSettings = false;
  readonly #place: Place;
  readonly #store: Store;
  readonly #catalogue: Catalogue;
  readonly #onRecord: (length: number) => void;
  /** Seeds that are known, and not yet planted. */
  #seeds: Root[];
  /** The keys of the seeds that are out, as of the latest run so far. An older run that is replayed plants them again. */
  #removed = new Set<string>();

  constructor(place: Place, store: Store, catalogue: Catalogue, seeds: Root[], onRecord: (length: number) => void) {
    this.#place = place;
    this.#store = store;
    this.#catalogue = catalogue;
    this.#seeds = seeds;
    this.#onRecord = onRecord;
  }

  async run(): Promise<void> {
    const store = this.#store;
    const before = await store.lastRun();
    let hasSettings = (await store.value("settings")) !== undefined;
    this.#removed = new Set((await store.roots(true)).map(({ url }) => urlKey(url)));
    for (const run of this.#catalogue.runs) {
      const isLater = run.startedAt > (before?.startedAt ?? 0);
      const info = runInfoIn(run.info);
      if (isLater) {
        for (const { url } of info?.seeds ?? []) this.#removed.delete(urlKey(url));
        for (const url of info?.removed ?? []) this.#removed.add(urlKey(url));
      }
      const removes = isLater && (await this.#toRemove()).length > 0;
      if (before && !removes && !run.parts.some((part) => this.#holdsNews(part))) continue;
      if (info?.values && isLater) await store.commit({ run: 0, values: info.values });
      hasSettings ||= info?.values !== undefined;
      this.guessesSettings = !hasSettings;
      await this.#replay(run, hasSettings, isLater);
    }
    const last = await store.lastRun();
    if (last && last.id === before?.id) return;
    if (this.guessesSettings) {
      const { settings, credentials } = this.inference;
      await store.commit({ run: 0, values: { settings, credentials: { site: [...credentials], proxy: false } } });
    }
    this.#seeds.push(...this.inference.seeds);
    const closing = { ...(last ?? (await store.beginRun(Date.now()))), isRecrawl: false };
    const replay = await this.#begin(closing);
    // A database knows better what has become of them since.
    for (const url of before ? [] : this.#catalogue.pruned()) if (!this.lost.has(urlKey(url))) await replay.retire(url);
    await replay.applyRobots();
    await replay.end(last?.ending === "imported" ? last.ending : undefined);
    const remove = await this.#toRemove();
    if (remove.length > 0) await (await this.#begin(closing, remove)).end();
  }

  async #toRemove(): Promise<string[]> {
    const roots = this.#removed.size > 0 ? await this.#store.roots() : [];
    return roots.flatMap(({ url, source }) => (source !== "landing" && this.#removed.has(urlKey(url)) ? url : []));
  }

  /** Neither robots.txt nor what a browser loads ever has a visit. */
  #holdsNews(part: number): boolean {
    for (const listed of this.#catalogue.unknownIn(part))
      if (!listed.robotsOf && !this.#catalogue.isBrowsers(listed)) return true;
    return false;
  }

  async #begin(
    run: Pick<ReplayedRun, "id" | "startedAt" | "isRecrawl" | "isSeed" | "isImport">,
    remove: string[] = [],
    imported: Iterable<Sighting> = [],
  ): Promise<Replay> {
    const plan = await planReplay(this.#store, this.#place.archive, {
      seeds: this.#seeds.splice(0),
      remove,
      imported,
    });
    if (run.isImport) for (const { url } of plan.seeds) this.#removed.delete(urlKey(url));
    if (run.isSeed) this.inference.knowRoots(plan.roots);
    return Replay.begin({ ...run, ...plan, values: {} });
  }

  *#sightingsIn(parts: readonly number[]): Iterable<Sighting> {
    for (const part of parts) for (const listed of this.#catalogue.unknownIn(part)) if (listed.status) yield listed;
  }

  async #replay(
    { info: fields, parts, startedAt }: ArchivedRun,
    hasSettings: boolean,
    isLater: boolean,
  ): Promise<void> {
    const { inference } = this;
    const info = runInfoIn(fields);
    const earlier = (await this.#store.roots()).filter(({ source }) => source !== "landing");
    // The seeds of an import follow from its pages, as they did the first time.
    const isImport = info?.importedAt !== undefined;
    this.#seeds = this.#seeds.concat(info?.seeds.filter((seed) => !isImport || isOwners(seed)) ?? []);
    const stated = new Set([...earlier, ...this.#seeds].map(({ url }) => url));
    const hasSeeds = isImport || (info && stated.size >= info.seedCount);
    if (!hasSettings) {
      inference.beginRun(fields);
      await this.#store.commit({ run: 0, values: { settings: inference.settings } });
    }
    const replay = await this.#begin(
      {
        ...(await this.#store.beginRun(startedAt)),
        isRecrawl: info?.isRecrawl ?? parts.some((part) => this.#catalogue.repeatsEarlier(part, startedAt)),
        isImport,
        isSeed: hasSeeds ? undefined : (page, known) => inference.isSeed(page, known, hasSettings),
      },
      isLater ? await this.#toRemove() : [],
      isImport ? this.#sightingsIn(parts) : [],
    );
    for (const part of parts) {
      let rendering: number | undefined;
      let isRobotsPage = false;
      for (const listed of this.#catalogue.unknownIn(part)) {
        this.#onRecord(listed.end - listed.offset);
        if (listed.seq === rendering || this.#catalogue.isBrowsers(listed)) continue;
        if (listed.request && !(hasSeeds && hasSettings)) inference.seeRequest(listed.request);
        // The hops of a robots.txt are what their first one was.
        if (listed.url === `${listed.robotsOf}/robots.txt`) isRobotsPage = await replay.isPage(listed.url, listed.at);
        if (listed.robotsOf && !isRobotsPage) {
          await this.#takeRobots(replay, listed);
          continue;
        }
        const conversion = listed.type === "conversion" ? listed : this.#catalogue.conversionAfter(listed);
        rendering = conversion?.seq;
        await this.#take(replay, listed, conversion);
      }
    }
    await replay.end(isImport ? "imported" : undefined);
  }

  async #takeRobots(replay: Replay, listed: Listed): Promise<void> {
    const status = listed.status!;
    if (status >= 300 && status < 400) return;
    const read = async (): Promise<Buffer> =>
      (await storedBody(this.#place.archive, listed)).collect(LIMITS.robotsBytes + 1);
    const text = status < 300 ? (await read().catch(unlessUnreadable))?.toString("latin1") : "";
    if (text !== undefined) await replay.takeRobots(listed.robotsOf!, text, listed.at);
  }

  /** A conversion record that stands alone is a hash route, rendered from the response of an earlier visit. */
  async #take(replay: Replay, listed: Listed, conversion: Listed | undefined): Promise<void> {
    const { archive, spool } = this.#place;
    const isRoute = listed === conversion;
    const own = isRoute ? this.#catalogue.withId(listed.refersTo!) : listed;
    const original = own && this.#catalogue.originalOf(own);
    const { url } = conversion ?? listed;
    if (!original) {
      this.lost.add(urlKey(url));
      return replay.queueAgain(url);
    }
    const payload = await readResponse(archive, original);
    const sent = own === original ? payload : await readResponse(archive, own);
    const isNotModified = own.status === 304 && own !== original;
    const [{ head, headers }, { status }] = isNotModified ? [payload, original] : [sent, own];
    const html = conversion && (await buffer((await readResponse(archive, conversion)).body));
    const body = await this.#bodyOf(payload.body);
    const page: ArchivedPage = {
      ...{ url, html, isRoute, digest: original.digest },
      response: {
        ...{ kind: "response", url: own.url, status: status!, headers, body, startedAt: listed.at },
        ...{
          requestHead: own.request ?? "",
          responseHead: head,
          address: undefined,
          latencyMs: 0,
          sentCredentials: false,
        },
      },
      notModified: isNotModified ? { headers: sent.headers, responseHead: sent.head } : undefined,
      record: { ...positionOf(original), url: original.url, at: original.at },
      revisit: listed.type === "revisit" ? positionOf(listed) : undefined,
      rendered: conversion && { ...this.#catalogue.renderingOf(conversion), bytes: html!.length },
    };
    const fate = await replay.take(page);
    if (fate === "current" || fate === "older") this.visits++;
    this.lost.delete(urlKey(url));
    if (!(body instanceof Uint8Array)) await rm(spool, { recursive: true });
  }

  async #bodyOf(chunks: AsyncIterable<Buffer>): Promise<Body> {
    const source = new ByteSource(chunks);
    if ((await source.peek(MAX_BODY_IN_MEMORY)).length < MAX_BODY_IN_MEMORY) return source.collect(MAX_BODY_IN_MEMORY);
    await mkdir(this.#place.spool, { recursive: true });
    const output = createWriteStream(join(this.#place.spool, "replayed"));
    await pipeline(source, output);
    return { file: output.path as string, length: output.bytesWritten };
  }
}
