import type { z } from "@hono/zod-openapi";
import { Fault } from "./schemas.js";

export function json<Schema extends z.ZodType>(schema: Schema, description: string) {
  return { description, content: { "application/json": { schema } } };
}

export const FAULTS = {
  default: json(Fault, "400: a bad request. 401: no token. 403: another Host or Origin. 404, 405, 409, 413, 500, 503."),
};

/** The responses of a route that answers 200 with JSON. */
export function answers<Schema extends z.ZodType>(schema: Schema, description: string) {
  return { 200: json(schema, description), ...FAULTS };
}
