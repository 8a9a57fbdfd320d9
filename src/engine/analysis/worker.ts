import { workerData } from "node:worker_threads";
import { serveJobs } from "../../threads/pool.js";
import { type AnalysisJob, analyze } from "./analyze.js";

serveJobs((job: AnalysisJob) => analyze(job, workerData));
