import { workerData } from "node:worker_threads";
import { serveJobs } from "../../threads/pool.js";
import { type ParseJob, parse } from "./parser.js";

serveJobs((job: ParseJob) => parse(job, workerData));
