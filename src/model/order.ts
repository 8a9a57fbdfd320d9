import type { UrlRecord } from "./records.js";

/** Decides which URL is fetched next, within a host and among the hosts whose pause is over. */
export interface Order {
  /** Higher goes first. */
  priority(record: UrlRecord): number;
}
