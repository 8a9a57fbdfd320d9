import { FolderPlace } from "./folder-place.js";
import { isDatabase, type Place } from "./place.js";

/** `where` is a folder, or the address of a database. The driver for that is loaded only if it is needed. */
export async function placeAt(where: string): Promise<Place> {
  return isDatabase(where) ? new (await import("./cluster/place.js")).ClusterPlace(where) : new FolderPlace(where);
}
