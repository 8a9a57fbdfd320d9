import { csv } from "./csv.js";
import { graph } from "./graph.js";
import { jsonl } from "./jsonl.js";
import { markdown } from "./markdown.js";
import { mirror } from "./mirror/format.js";
import { records } from "./records/format.js";
import { sitemap } from "./sitemap.js";
import { wacz } from "./wacz/format.js";

/** The registry, in the order of the help. The library's `export`, the command and the server's downloads follow it. */
export const EXPORT_FORMATS = [jsonl, csv, records, markdown, sitemap, graph, mirror, wacz];
