import { decodeHTML } from "entities/decode";
import { oneLine, withoutControls } from "./characters.js";

export type Thing = Record<string, unknown>;

/** Deeper data would overflow the stack of whoever serialises it again. */
const MAX_DEPTH = 64;

function isThing(value: unknown): value is Thing {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((inner) => isShallow(inner, depth - 1));
}

/** The objects in one JSON-LD script; none if it is damaged. */
export function parseJsonLd(source: string): Thing[] {
  // Publishers wrap the data in comments or CDATA, and leave raw line breaks in its strings.
  const start = source.search(/\{|\[\s*\{/);
  const json = source.slice(start, source.lastIndexOf("}") + 1) + (source[start] === "[" ? "]" : "");
  try {
    const data: unknown = JSON.parse(withoutControls(json).replace(/[\t\n\r]/g, " "));
    return isShallow(data, MAX_DEPTH) ? [data].flat().filter(isThing) : [];
  } catch {
    return [];
  }
}

/** The things that the data describes, with each `@graph` opened. */
export function thingsIn(data: Thing[]): Thing[] {
  return data.flatMap((thing) => [thing, thing["@graph"], thing.mainEntity].flat()).filter(isThing);
}

export function typesOf(thing: Thing): string {
  return [thing["@type"]]
    .flat()
    .filter((type) => typeof type === "string")
    .join(" ");
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? oneLine(decodeHTML(value)) : "";
}

/** The names in a property such as `author`, which may hold text, things, or the ids of things. */
export function namesIn(value: unknown, things: Thing[]): string {
  const byId = new Map(things.map((thing) => [thing["@id"], thing]));
  const nameOf = (one: unknown): unknown =>
    isThing(one) ? (one.name ?? (one["@id"] && byId.get(one["@id"])?.name)) : one;
  const names = [value].flat().map((one) => textOf(nameOf(one)));
  return [...new Set(names)].filter((name) => name !== "").join(", ");
}
