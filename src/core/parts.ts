import type { Settings } from "../model/settings.js";
import type { StoreReader } from "../model/store.js";
import type { CommitBuffer } from "./commit-buffer.js";
import type { Discovery } from "./discovery.js";
import type { Frontier } from "./frontier/frontier.js";
import type { SeenSet } from "./seen-set.js";

/** What a feature needs of a run to read its URLs, add some, and have its changes committed. */
export interface RunParts {
  store: StoreReader;
  seen: SeenSet;
  frontier: Frontier;
  commits: CommitBuffer;
  discovery: Discovery;
  settings: Settings;
}
