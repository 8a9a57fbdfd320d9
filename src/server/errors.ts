import type { z } from "@hono/zod-openapi";
import type { ErrorHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { OPTIONS } from "../api/settings/table.js";
import { DraglineError, InputError, OutageError } from "../model/errors.js";
import { nearest } from "../model/option-values.js";
import { errorInApiWords } from "./wording.js";

/** A request that the server turns down. The message names the cause and the fix. */
export class HttpError extends Error {
  readonly status: ContentfulStatusCode;

  constructor(status: ContentfulStatusCode, message: string) {
    super(message);
    this.status = status;
  }
}

function describeUnknown(name: string): string {
  if (Object.hasOwn(OPTIONS, name))
    return `${name} cannot be set over HTTP: it is for the command line of the server's owner`;
  const meant = nearest(name, Object.keys(OPTIONS));
  return `${name.slice(0, 60)} is not an option${meant ? ` (did you mean ${meant}?)` : ""}`;
}

export function invalid({ issues }: z.ZodError): HttpError {
  const complaints = issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map(describeUnknown)
      : `${issue.path.join(".") || "The body"}: ${issue.message}`,
  );
  return new HttpError(400, `${complaints.slice(0, 5).join("; ")}. /openapi.json describes each request.`);
}

/** Answers every error as JSON. `onUnexpected` hears of those that are nobody's doing but ours. */
export function errorHandler(onUnexpected: (error: Error) => void): ErrorHandler {
  return (error, c) => {
    if (error instanceof HttpError) return c.json({ error: error.message }, error.status);
    // All that Hono refuses by itself is a body, and it names no fix.
    if (error instanceof HTTPException)
      return c.json({ error: "The body is not JSON. Send one object, with Content-Type: application/json." }, 400);
    const status = error instanceof InputError ? 400 : error instanceof OutageError ? 503 : 500;
    if (error instanceof DraglineError) return c.json({ error: errorInApiWords(error) }, status);
    if (!c.req.raw.signal.aborted) onUnexpected(error);
    return c.json({ error: `That was not expected: ${error.message}. Run the server with --debug to see where.` }, 500);
  };
}
