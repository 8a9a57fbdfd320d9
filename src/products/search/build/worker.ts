import { workerData } from "node:worker_threads";
import { serveJobs } from "../../../threads/pool.js";
import { PageReader, type ReadJob } from "./page-reader.js";

const reader = new PageReader(workerData);
serveJobs((job: ReadJob) => reader.read(job));
