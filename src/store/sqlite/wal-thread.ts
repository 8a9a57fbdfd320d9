import { workerData } from "node:worker_threads";
import { serveJobs } from "../../threads/pool.js";
import { openDatabase } from "./database.js";

serveJobs(async () => {
  const database = openDatabase(workerData, { fileMustExist: true });
  try {
    database.pragma("wal_checkpoint(PASSIVE)");
  } finally {
    database.close();
  }
});
