import { workerData } from "node:worker_threads";
import { builtModule } from "../../model/package.js";
import { serveJobs } from "../../threads/pool.js";
import { readers } from "./page-reader.js";
import { type ParseJob, parse } from "./parser.js";

serveJobs(async (job: ParseJob) => {
  for (const [module] of job.readers)
    if (!readers.has(module)) readers.set(module, (await import(builtModule(module).href)).reader);
  return parse(job, workerData);
});
