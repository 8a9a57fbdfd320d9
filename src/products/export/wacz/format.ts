import { formatSize } from "../../../model/units.js";
import { defineFormat } from "../format.js";

export const wacz = defineFormat({
  name: "wacz",
  title: "a WACZ",
  help: "one file for replay tools, such as ReplayWeb.page",
  options: {},
  fileName: () => "crawl.wacz",
  isZip: true,
  reads: "archive",
  progress: ({ done, total }) => `Packing ${formatSize(done)} of ${formatSize(total)}`,
  write: async (job) => (await import("./wacz.js")).writeWacz(job),
});
