import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { buildProgram } from "../../src/cli/program.js";
import { type Note, noteLibrary } from "./library.js";

/** What each place in the public API may hold. */
export type Surface = Map<string, Set<string>>;

// biome-ignore lint/suspicious/noExplicitAny: a JSON Schema or an OpenAPI object
type Json = Record<string, any>;

export const REPORT = "test/promises/api.txt";
const COMMAND = "dist/command/dragline.cjs";
const HEAD = `# All that a program may rely on: the library's types, the flags, the HTTP routes and the MCP tools.
# A test fails if any of it goes. \`npm run docs\` adds what is new, and removes nothing.
# (n) is a parameter, () a result, <n> a type's argument and [] an element.
`;

function noteSchema(path: string, schema: Json, note: Note): void {
  for (const each of schema.anyOf ?? schema.oneOf ?? schema.allOf ?? []) noteSchema(path, each, note);
  for (const what of schema.enum?.map(JSON.stringify) ?? [schema.type ?? schema.$ref?.split("/").at(-1) ?? []].flat())
    note(path, what);
  if (schema.items) noteSchema(`${path}[]`, schema.items, note);
  for (const [name, property] of Object.entries<Json>(schema.properties ?? {})) {
    noteSchema(`${path}.${name}`, property, note);
    if (!schema.required?.includes(name)) note(`${path}.${name}`, "undefined");
  }
}

function noteFlags(note: Note): void {
  const program = buildProgram();
  for (const command of [program, ...program.commands]) {
    const path = command === program ? "dragline" : `dragline ${command.name()}`;
    note(path, "command");
    for (const { long, short } of command.options) for (const flag of [long, short]) if (flag) note(path, flag);
  }
}

async function noteRoutes(dir: string, note: Note): Promise<void> {
  const server = spawn(process.execPath, [COMMAND, "serve", "--port", "0", "--dir", dir]);
  try {
    const [origin] = /http:\/\/[\d.:]+/.exec(String(await once(server.stdout, "data")))!;
    const { paths, components } = (await (await fetch(`${origin}/openapi.json`)).json()) as Json;
    for (const [name, schema] of Object.entries<Json>(components.schemas)) noteSchema(`schema ${name}`, schema, note);
    for (const [path, methods] of Object.entries<Json>(paths)) {
      for (const [method, { parameters = [], requestBody, responses }] of Object.entries<Json>(methods)) {
        const route = `${method.toUpperCase()} ${path}`;
        note(route, "route");
        for (const { name, schema } of parameters) noteSchema(`${route}?${name}`, schema, note);
        for (const [part, body] of Object.entries<Json | undefined>({ body: requestBody, ...responses }))
          if (!/^[45]/.test(part))
            noteSchema(`${route} ${part}`, body?.content?.["application/json"]?.schema ?? {}, note);
      }
    }
  } finally {
    server.kill();
  }
}

async function noteTools(dir: string, note: Note): Promise<void> {
  const client = new Client({ name: "report", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [COMMAND, "mcp", "--dir", dir], stderr: "ignore" }),
  );
  for (const { name, inputSchema, outputSchema = {} } of (await client.listTools().finally(() => client.close()))
    .tools) {
    noteSchema(`tool ${name}(0)`, inputSchema, note);
    noteSchema(`tool ${name}()`, outputSchema, note);
  }
}

function noting(surface: Surface): Note {
  return (path, what) => surface.set(path, (surface.get(path) ?? new Set<string>()).add(what));
}

/** It needs a build, and the repository's root as the working folder. */
export async function currentSurface(): Promise<Surface> {
  const surface: Surface = new Map();
  const dir = mkdtempSync(join(tmpdir(), "dragline-api-"));
  try {
    noteLibrary(noting(surface));
    noteFlags(noting(surface));
    await Promise.all([noteRoutes(dir, noting(surface)), noteTools(dir, noting(surface))]);
    return surface;
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

export function parseReport(text: string): Surface {
  const surface: Surface = new Map();
  for (const [, path, list] of text.matchAll(/^(?!#)(.+?): (.*)$/gm))
    for (const what of list!.split(" | ")) noting(surface)(path!, what);
  return surface;
}

export function formatReport(...surfaces: Surface[]): string {
  const all: Surface = new Map();
  for (const [path, whats] of surfaces.flatMap((surface) => [...surface]))
    for (const what of whats) noting(all)(path, what);
  return `${HEAD}\n${[...all]
    .map(([path, whats]) => `${path}: ${[...whats].sort().join(" | ")}\n`)
    .sort()
    .join("")}`;
}

/** What `surface` has and `other` lacks. */
export function missingFrom(other: Surface, surface: Surface): string[] {
  return [...surface].flatMap(([path, whats]) =>
    [...whats].flatMap((what) => (other.get(path)?.has(what) ? [] : `${path}: ${what}`)),
  );
}
