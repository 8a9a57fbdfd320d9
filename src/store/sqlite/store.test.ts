import { join } from "node:path";
import { storeContract } from "../../../test/support/store-contract.js";
import { tempFolder } from "../../../test/support/workspace.js";
import { SqliteStore } from "./store.js";

storeContract("SQLite", () => new SqliteStore(join(tempFolder(), "crawl.db")));
