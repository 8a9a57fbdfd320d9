// Writes the pages of docs/ that are made from the code.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { currentSurface, formatReport, parseReport, REPORT } from "./api/surface.js";
import { cliReference, REFERENCE } from "./cli-reference.js";

writeFileSync(REFERENCE, cliReference());
const promised = parseReport(existsSync(REPORT) ? readFileSync(REPORT, "utf8") : "");
writeFileSync(REPORT, formatReport(promised, await currentSurface()));
