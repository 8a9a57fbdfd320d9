import { Hono } from "hono";
import type { Site } from "../index.js";

/** The routes of the IndexNow receiver. They need no token. */
export function indexNow(_site: Site): Hono {
  return new Hono();
}
