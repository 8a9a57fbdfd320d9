import { join } from "node:path";
import { draglineCommand, draglineVersion } from "../support/dragline.js";
import { installPeer } from "../support/npm-cache.js";
import type { Command } from "../support/programs.js";

export interface Checker {
  name: string;
  /** Checks the links, style sheets and fragments of a site, and contacts no other. It prints its report. */
  command(seed: string): Promise<Command>;
  /** The URLs that a report calls broken. */
  broken(report: string): string[];
}

/** Version 8 needs Node 22. */
const LINKINATOR = "7.6.1";

export const CHECKERS: Checker[] = [
  {
    name: draglineVersion(),
    command: async (seed) => draglineCommand("check", seed, "--no-external", "--json", "--quiet"),
    broken: (report) =>
      (report.match(/.+/g) ?? [])
        .map((line) => JSON.parse(line))
        .flatMap(({ kind, target }) => (kind.startsWith("broken-") ? target : [])),
  },
  {
    name: `linkinator ${LINKINATOR}`,
    async command(seed) {
      const entry = join(await installPeer(`linkinator@${LINKINATOR}`), "node_modules/linkinator/build/src/cli.js");
      const elsewhere = `^(?!${new URL(seed).origin.replaceAll(".", "\\.")}/)`;
      const checks = ["--recurse", "--check-css", "--check-fragments", "--skip", elsewhere];
      return [process.execPath, entry, seed, ...checks, "--format", "json", "--verbosity", "error"];
    },
    broken: (report) =>
      (JSON.parse(report).links as { url: string; state: string }[]).flatMap(({ url, state }) =>
        state === "BROKEN" ? url : [],
      ),
  },
];
