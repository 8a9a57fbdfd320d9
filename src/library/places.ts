import { DamageError } from "../model/errors.js";
import { FolderPlace } from "./folder-place.js";
import { crawlAt, isDatabase, type Place } from "./place.js";

/** `where` is a folder, or the address of a database. The driver for that is loaded only if it is needed. */
export async function placeAt(where: string): Promise<Place> {
  return isDatabase(where) ? new (await import("./cluster/place.js")).ClusterPlace(where) : new FolderPlace(where);
}

/**
 * The same, but it throws now if the place cannot be used, or without `create` if it holds no crawl.
 * With `mayBeDamaged`, a crawl that needs a repair is left for each later call to report.
 */
export async function openPlace(where: string, { create = true, mayBeDamaged = false } = {}): Promise<Place> {
  const place = await placeAt(where);
  try {
    await (create ? place.stored() : crawlAt(place));
    if (place instanceof FolderPlace) place.checkUsable();
    return place;
  } catch (error) {
    if (mayBeDamaged && error instanceof DamageError) return place;
    await place.close();
    throw error;
  }
}
