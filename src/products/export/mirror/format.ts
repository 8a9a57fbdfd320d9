import { InputError } from "../../../model/errors.js";
import { formatCount } from "../../../model/units.js";
import { defineFormat } from "../format.js";

export function mirrorFolder(out: unknown): string {
  if (typeof out === "string" && out !== "") return out;
  throw new InputError("A mirror is a folder of files. Add --out FOLDER.");
}

export const mirror = defineFormat({
  name: "mirror",
  title: "a mirror",
  help: "a folder that opens in a browser, offline",
  options: {},
  reads: "archive",
  unit: "file",
  progress: ({ done, total }) => `Saving file ${formatCount(done)} of ${formatCount(total)}`,
  write: async (job) => (await import("./mirror.js")).writeMirror(job, mirrorFolder(job.out)),
});
