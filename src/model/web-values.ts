import { isIP } from "node:net";
import type { HeaderField } from "./credentials.js";
import { InputError } from "./errors.js";
import { type Parser, refuse, text } from "./option-values.js";

// No message here repeats a value that may be a secret.

/** A mark between two patterns, or alternatives in braces. `*,*` is one pattern, for URLs with a comma. */
const SEVERAL_GLOBS = /[,;|\s](?:\/|https?:\/\/|\*[^*,;|])|[,;|]\s+\*|\*[,;|]\s|\{[^{}]*,[^{}]*\}/;

export const glob: Parser<string> = (value) => {
  const pattern = text(value);
  if (SEVERAL_GLOBS.test(pattern)) {
    throw new InputError(
      `"${pattern}" is several patterns in one. Repeat the flag for each, or in a file write a list: ["/a/*", "/b/*"]. ` +
        "If the separator is part of a URL, write * in its place.",
    );
  }
  if (/^[/*]/.test(pattern) || pattern.includes("://")) return pattern;
  throw new InputError(
    `"${pattern}" can match nothing, since it is compared with a whole path, which begins with "/". ` +
      `Try "*${pattern.replace(/\*$/, "")}*", in quotes.`,
  );
};

/** The client sets these itself. */
const RESERVED_HEADER = /^(content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i;

function headerField(value: unknown): HeaderField {
  const [, name, content] =
    (typeof value === "string" && /^\s*([\w!#$%&'*+.^`|~-]+)\s*:(.*)$/.exec(value.trim())) || [];
  if (name === undefined || /[^\P{Cc}\t]/u.test(content!))
    throw new InputError('must have the form "Name: value", on one line.');
  if (RESERVED_HEADER.test(name))
    throw new InputError(`cannot set ${name}, which belongs to the connection. Leave it out.`);
  return [name, content!.trim()];
}

/** Lines of the form `Name: value`, or an object of names and values. */
export const headerFields: Parser<HeaderField[]> = (value) => {
  if (Array.isArray(value)) return value.flatMap(headerFields);
  if (typeof value !== "object" || value === null) return [headerField(value)];
  return Object.entries(value).map(([name, content]) => headerField(`${name}: ${content}`));
};

export const login: Parser<string> = (value) => {
  if (typeof value === "string" && value.includes(":")) return value;
  throw new InputError("must have the form NAME:PASSWORD.");
};

export const contact: Parser<string> = (value) => {
  const address = text(value);
  return /^\S+[.@]\S+$/.test(address) ? address : refuse("a URL or an e-mail address", value);
};

/** `HOST:PORT:ADDRESS[,ADDRESS…]`, with the host in its ASCII form and no brackets. */
export const pinnedHost: Parser<string> = (value) => {
  const [, host = "", port, list = ""] = /^([^:]+):(\d+):(.+)$/.exec(String(value)) ?? [];
  const name = host === "*" ? host : URL.parse(`http://${host}`)?.hostname;
  const addresses = list.split(",").map((address) => address.trim().replace(/^\[|\]$/g, ""));
  if (name && Number(port) < 65536 && addresses.every((address) => isIP(address)))
    return `${name}:${Number(port)}:${addresses}`;
  return refuse("HOST:PORT:ADDRESS, such as example.com:443:127.0.0.1", value);
};
