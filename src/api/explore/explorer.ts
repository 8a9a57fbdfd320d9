import { Listings } from "../../store/listings.js";
import { sqliteQueries } from "../../store/sqlite/connection.js";
import type { IndexedCrawl } from "../indexing.js";
import { openStorage } from "../places.js";
import { Site } from "../site.js";
import { crawlAt, type Storage } from "../storage.js";

/** A crawl with its lists. The functions of this folder take one, and none of them waits for the index. */
export interface Explored extends IndexedCrawl {
  listings: Listings;
}

/** A crawl, or the place of one to come, opened for the small questions of somebody who is looking around in it. */
export class Explorer {
  readonly site: Site;
  readonly place: Storage;
  readonly #where: string;
  #listings: Promise<Listings> | undefined;

  private constructor(place: Storage, where: string) {
    this.site = new Site(place);
    this.place = place;
    this.#where = where;
  }

  static async open(where: string): Promise<Explorer> {
    return new Explorer(await openStorage(where), where);
  }

  /** Throws while there is no crawl. */
  async crawl(): Promise<Explored> {
    const stored = await crawlAt(this.place);
    this.#listings ??= this.#openListings(stored);
    return { ...stored, listings: await this.#listings };
  }

  async crawlIfAny(): Promise<Explored | undefined> {
    return (await this.place.stored()) && this.crawl();
  }

  async close(): Promise<void> {
    await this.site.close();
    await (await this.#listings)?.close();
  }

  async #openListings({ folder }: IndexedCrawl): Promise<Listings> {
    if (folder) return new Listings(sqliteQueries(folder.database));
    return new Listings((await import("../../store/postgres/reader.js")).crawlDatabase(this.#where));
  }
}
