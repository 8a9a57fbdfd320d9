import { asBuffer } from "../../../content/http/byte-source.js";
import { serveJobs } from "../../../threads/pool.js";
import { validate } from "./validate.js";

serveJobs((html: Uint8Array) => validate(asBuffer(html)));
