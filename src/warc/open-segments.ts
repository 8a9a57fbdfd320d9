import { isBucket } from "./address.js";
import { FolderSegments } from "./folder-segments.js";
import type { Segments } from "./segments.js";

/** Sends nothing yet, and leaves nothing to close: connections are shared by the whole thread. */
export async function openSegments(address: string): Promise<Segments> {
  if (!isBucket(address)) return new FolderSegments(address);
  const { BucketSegments } = await import("./bucket-segments.js");
  return new BucketSegments(address);
}
