import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "../support/workspace.js";

/** Variables for a guide with slow commands. After five seconds they print progress, which no guide shows. */
export function withoutProgress(): NodeJS.ProcessEnv {
  const file = join(tempFolder(), "bashrc");
  const progress = " fetched · |^(Listing pages|Indexing|Gathering anchor text|Ranking pages)(…| █| ░)";
  writeFileSync(file, `dragline() { command dragline "$@" 2>&1 | sed -E '/${progress}/d'; }\n`);
  return { BASH_ENV: file };
}
