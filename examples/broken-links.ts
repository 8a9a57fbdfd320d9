// Fails a build that has broken links: npx tsx examples/broken-links.ts URL_OR_FOLDER
import { check } from "dragline";

const report = await check(process.argv[2]!, { external: false });
for (const { severity, page, line, message } of report.findings())
  console.log(`${page}:${line} ${severity}: ${message}`);
process.exitCode = report.summary.passed ? 0 : 1;
report.close();
