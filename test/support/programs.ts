import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";

const POSTGRES_VERSIONS = "/usr/lib/postgresql";

/** Debian keeps servers off an ordinary user's PATH. */
function folders(): string[] {
  const versions = existsSync(POSTGRES_VERSIONS) ? readdirSync(POSTGRES_VERSIONS).sort().reverse() : [];
  const postgres = versions.map((version) => join(POSTGRES_VERSIONS, version, "bin"));
  return [...postgres, ...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
}

/** The path of a program that tests need, under any of its names. Without it they skip with a notice, but fail under CI. */
export function program(...names: string[]): string | undefined {
  const found = folders()
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
  if (found) return found;
  if (process.env.CI) throw new Error(`${names[0]} is not installed, and CI may skip no test.`);
  console.warn(`Skipping the tests that need ${names[0]}: it is not on PATH.`);
  return undefined;
}

export function chromium(): string | undefined {
  return program("chromium", "chromium-browser", "google-chrome");
}
