import type { z } from "@hono/zod-openapi";
import type { ErrorHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { OPTIONS } from "../api/settings/table.js";
import { DraglineError, InputError, OutageError } from "../model/errors.js";
import { nearest } from "../model/option-values.js";
import { inApiWords } from "./wording.js";

/** `message` names the cause and the fix. */
export function refusal(status: ContentfulStatusCode, message: string): HTTPException {
  return new HTTPException(status, { message });
}

function describeUnknown(name: string): string {
  if (Object.hasOwn(OPTIONS, name))
    return `${name} cannot be set over HTTP: it is for the command line of the server's owner`;
  const meant = nearest(name, Object.keys(OPTIONS));
  return `${name.slice(0, 60)} is not an option${meant ? ` (did you mean ${meant}?)` : ""}`;
}

export function invalid({ issues }: z.ZodError): HTTPException {
  const faults = issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map(describeUnknown)
      : `${issue.path.join(".") || "The body"}: ${issue.message.replace(/^Invalid (input|option): /, "")}`,
  );
  return refusal(400, `${faults.slice(0, 5).join("; ")}. /openapi.json describes each request.`);
}

/** Hono's own refusals of a body name no fix. */
function messageOf({ status, message }: HTTPException): string {
  const isOfBody = status === 415 || message.startsWith("Malformed");
  return isOfBody ? "The body is not JSON. Send one object, with Content-Type: application/json." : message;
}

/** Answers every error as JSON. `onFault` hears of those that nobody expected. */
export function answerFaults(onFault: (error: Error) => void): ErrorHandler {
  return (error, c) => {
    if (error instanceof HTTPException)
      return c.json({ error: messageOf(error) }, error.status === 415 ? 400 : error.status);
    if (error instanceof DraglineError)
      return c.json(
        { error: inApiWords(error.message) },
        error instanceof InputError ? 400 : error instanceof OutageError ? 503 : 500,
      );
    if (!c.req.raw.signal.aborted) onFault(error);
    return c.json({ error: `That was not expected: ${error.message}. Run the server with --debug to see where.` }, 500);
  };
}
