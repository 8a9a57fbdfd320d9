import type { Content } from "../../../model/document.js";
import type { DocumentSource, Want } from "../registry.js";

export interface Request {
  source: DocumentSource;
  want: Want;
}

export type Reply = { residentBytes: number } & ({ content: Content } | { failure: string });

/** The child's first message. */
export const READY = "ready";

/**
 * A pipe between the parent and the child's watchdog. The system closes it however the parent ends.
 * The watchdog writes to it only to say that it is ending the child for its memory.
 */
export const LIFELINE_FD = 4;
