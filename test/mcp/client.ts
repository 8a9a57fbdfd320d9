import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished } from "vitest";
import { COMMAND, type Workspace } from "../support/workspace.js";

/** The SDK's client, connected to the built command. */
export async function connect(workspace: Workspace, ...flags: string[]) {
  const client = new Client({ name: "test", version: "1" });
  const faults: Error[] = [];
  client.onerror = (error) => faults.push(error);
  const args = [COMMAND, "mcp", ...flags];
  const transport = new StdioClientTransport({ command: process.execPath, args, cwd: workspace.root });
  await client.connect(transport);
  onTestFinished(() => client.close());
  // From now on the client checks each response against its tool's output schema.
  const { tools } = await client.listTools();

  const send = async (name: string, input: object, options?: RequestOptions) => {
    const result = (await client.callTool({ name, arguments: { ...input } }, undefined, options)) as CallToolResult;
    // Anything on stdout that is no message would be among them.
    expect(faults.filter(({ message }) => !message.includes("unknown token"))).toEqual([]);
    return { ...result, text: (result.content[0] as { text: string }).text };
  };
  return {
    client,
    tools,
    pid: transport.pid!,
    async call(name: string, input = {}, options?: RequestOptions) {
      const { isError, text, structuredContent } = await send(name, input, options);
      expect(isError, text).toBeFalsy();
      expect(JSON.parse(text)).toEqual(structuredContent);
      return JSON.parse(text);
    },
    async refusal(name: string, input = {}): Promise<string> {
      const { isError, text } = await send(name, input);
      expect(isError, text).toBe(true);
      return text;
    },
  };
}
