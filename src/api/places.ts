import { DamageError } from "../model/errors.js";
import { FolderStorage } from "./folder-storage.js";
import { crawlAt, isDatabase, type Storage } from "./storage.js";

/** `where` is a folder, or the address of a database. The driver for that is loaded only if it is needed. */
export async function storageAt(where: string): Promise<Storage> {
  return isDatabase(where)
    ? new (await import("./cluster/storage.js")).ClusterStorage(where)
    : new FolderStorage(where);
}

/**
 * The same, but it throws now if the place cannot be used, or without `create` if it holds no crawl.
 * With `mayBeDamaged`, a crawl that needs a repair is left for each later call to report.
 */
export async function openStorage(where: string, { create = true, mayBeDamaged = false } = {}): Promise<Storage> {
  const place = await storageAt(where);
  try {
    await (create ? place.stored() : crawlAt(place));
    if (place instanceof FolderStorage) place.checkUsable();
    return place;
  } catch (error) {
    if (mayBeDamaged && error instanceof DamageError) return place;
    await place.close();
    throw error;
  }
}
