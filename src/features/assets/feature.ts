import { isScriptType } from "../../content/html/modules.js";
import { toUtf8 } from "../../content/text/charset.js";
import type { RunContext } from "../../core/context.js";
import type { CrawlUrl } from "../../core/crawl-url.js";
import type { Feature } from "../../core/feature.js";
import type { Host } from "../../core/frontier/host.js";
import type { Fetched } from "../../core/outcome.js";
import { addReader, readingOf } from "../../core/parse/page-reader.js";
import type { ParseJob } from "../../core/parse/parser.js";
import { LIMITS } from "../../model/limits.js";
import { type Link, LinkFlag } from "../../model/links.js";
import { documentOf } from "../../model/records.js";
import { urlKey } from "../../url/key.js";
import { type Assets, assetsOf, type Folders, reader } from "./reader.js";

/** Of one host. */
const MAX_FOLDERS = 100;
/** A data attribute may hold a mere name, so a miss is nobody's broken link. */
const GUESSED = LinkFlag.Embed | LinkFlag.Guess | LinkFlag.InCode;

const lessonsOf = (host: Host): { moduleFolders?: Folders } => host.lessons;

export class ScriptAssets implements Feature {
  readonly #run: RunContext;

  constructor(run: RunContext) {
    this.#run = run;
  }

  async start(): Promise<void> {
    await this.#run.whenChanged("readsScriptAssets", true, () => this.#readStored());
  }

  beforeParse(entry: CrawlUrl, job: ParseJob): undefined {
    if (job.response.status >= 300 || entry.auxiliary) return;
    job.code ??= "typed";
    addReader(job, reader, lessonsOf(this.#hostOf(entry)).moduleFolders ?? {});
  }

  async onLinks({ entry, parsed }: Fetched, links: readonly Link[]): Promise<readonly Link[]> {
    const assets = readingOf(parsed, reader);
    // A page in place of a script or a picture is an error page.
    if (!assets || (parsed.type === "html" && !(entry.flags & ~GUESSED))) return links;
    const known = new Map(links.map((link) => [link.key, link]));
    const added = this.#take(entry, assets);
    await this.#run.seen.load([added]);
    for (const link of added) {
      const other = known.get(link.key);
      known.set(link.key, other ? { ...other, flags: other.flags | LinkFlag.Embed } : link);
    }
    return [...known.values()];
  }

  /** Reads what was fetched before assets were wanted. */
  async #readStored(): Promise<void> {
    const { store, seen, discovery, commits, frontier, plan } = this.#run;
    for await (const pages of store.pages({ state: "fetched" })) {
      for (const { record, visit } of pages) {
        if (record.auxiliary || !visit?.record || visit.status! >= 300) continue;
        const { type, mediaType = "", charset = "utf-8" } = documentOf(visit);
        if (type !== "html" && !isScriptType(mediaType)) continue;
        await frontier.hosts.load([record.origin]);
        const [entry, { body }] = [seen.adopt(record), await plan.reread(record.url, documentOf(visit))];
        const folders = lessonsOf(this.#hostOf(entry)).moduleFolders ?? {};
        const links = this.#take(entry, assetsOf(record.url, mediaType, toUtf8(body, charset), charset, folders)!);
        await seen.load([links]);
        for (const link of links) discovery.meet(link, entry.depth + 1, entry);
      }
      await commits.commitIfFull();
    }
  }

  /** A module's bare names go by the import map of the page that loads it, so the host keeps what its pages map. */
  #take(entry: CrawlUrl, { modules, pictures, folders }: Assets): Link[] {
    const host = this.#hostOf(entry);
    const lessons = lessonsOf(host);
    if (Object.entries(folders).some(([name, url]) => lessons.moduleFolders?.[name] !== url)) {
      lessons.moduleFolders = Object.fromEntries(
        Object.entries({ ...lessons.moduleFolders, ...folders }).slice(-MAX_FOLDERS),
      );
      this.#run.frontier.hosts.touch(host);
    }
    const linksTo = (urls: string[], flags: number): Link[] =>
      urls.filter(Boolean).map((url) => ({ url, key: urlKey(url), flags }));
    return [...linksTo(modules, LinkFlag.Embed), ...linksTo(pictures, GUESSED)].slice(0, LIMITS.linksPerPage);
  }

  #hostOf({ origin }: CrawlUrl): Host {
    return this.#run.frontier.hosts.queueOf(origin)!.host;
  }
}
