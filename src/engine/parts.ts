import type { Frontier } from "../frontier/frontier.js";
import type { Ledger } from "../frontier/ledger.js";
import type { Settings } from "../model/settings.js";
import type { StoreReader } from "../model/store.js";
import type { Discovery } from "./discovery.js";
import type { Journal } from "./journal.js";

/** What a feature needs of a run to read its URLs, add some, and have its changes committed. */
export interface RunParts {
  store: StoreReader;
  ledger: Ledger;
  frontier: Frontier;
  journal: Journal;
  discovery: Discovery;
  settings: Settings;
}
