import type { Frontier } from "../../frontier/frontier.js";
import type { Ledger } from "../../frontier/ledger.js";
import type { VisitRecord } from "../../model/records.js";
import type { Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import type { Discovery } from "../discovery.js";
import type { Journal } from "../journal.js";

export interface SurfacingParts {
  store: StoreReader;
  ledger: Ledger;
  frontier: Frontier;
  journal: Journal;
  discovery: Discovery;
  settings: Settings;
  /** See `Equipment`. */
  reread(url: string, visit: VisitRecord): Promise<{ body: Uint8Array }>;
}
