import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import type { CallToolResult, ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import type { z } from "zod";
import { clip } from "../../api/read/excerpts.js";
import { DraglineError, messageWithoutCommand } from "../../model/errors.js";
import { safeJson, withoutUnsafe } from "../../model/safe-text.js";

/** One call of a tool. */
export interface Call {
  /** The client has cancelled it, or has gone. */
  signal: AbortSignal;
  /** Tells the client, if it asked to be told. A report is dropped if it comes too soon, or `progress` has not grown. */
  report(progress: number, total: number | undefined, message: string): void;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  name: string;
  title: string;
  description: string;
  annotations: ToolAnnotations;
  input: Input;
  output: Output;
  run(input: z.output<Input>, call: Call): Promise<z.input<Output>>;
}

const REPORT_EVERY_MS = 250;

/** Ties the types of `run` to the schemas. */
export function tool<Input extends z.ZodObject, Output extends z.ZodObject>(definition: Tool<Input, Output>): Tool {
  return definition;
}

function failure(error: unknown): CallToolResult {
  const message = messageWithoutCommand(error);
  const advice =
    error instanceof DraglineError ? "" : " That was not expected. Tell the user, whose log has the details.";
  return { isError: true, content: [{ type: "text", text: withoutUnsafe(clip(message, 2000)) + advice }] };
}

/** Registers a tool. Its result is structured, and the same JSON is the text for clients that read only text. */
export function offer(server: McpServer, definition: Tool, onUnexpected: (error: unknown) => void): void {
  const { name, run, input, output, ...described } = definition;
  const config = { ...described, inputSchema: input.strict(), outputSchema: output };
  server.registerTool(name, config, async (given, { signal, sendNotification, _meta }) => {
    const progressToken = _meta?.progressToken;
    let [last, lastAt] = [-1, 0];
    const report: Call["report"] = (progress, total, message) => {
      if (progressToken === undefined || progress <= last || Date.now() - lastAt < REPORT_EVERY_MS) return;
      [last, lastAt] = [progress, Date.now()];
      const params = { progressToken, progress, total, message };
      sendNotification({ method: "notifications/progress", params }).catch(() => {});
    };
    try {
      // The schema drops the fields that it does not name.
      const structuredContent = output.parse(await run(given, { signal, report }));
      return { structuredContent, content: [{ type: "text", text: safeJson(structuredContent) }] };
    } catch (error) {
      if (!(error instanceof DraglineError) && !signal.aborted) onUnexpected(error);
      return failure(error);
    }
  });
}
