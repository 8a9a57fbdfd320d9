import { InputError } from "../model/errors.js";

/** The address of a database or a queue, and a name for it that is fit to print or store. */
export interface ServiceAddress {
  url: URL;
  name: string;
}

export function parseDatabaseAddress(text: string): ServiceAddress {
  return parseServiceAddress(text, "--db", ["postgres", "postgresql"]);
}

export function parseQueueAddress(text: string): ServiceAddress {
  return parseServiceAddress(text, "--queue", ["redis", "rediss"]);
}

/** The error never repeats the text, which may hold a password. */
function parseServiceAddress(text: string, flag: string, schemes: readonly string[]): ServiceAddress {
  const url = URL.parse(text.trim());
  if (!url || !schemes.includes(url.protocol.slice(0, -1)) || !text.includes("://")) {
    throw new InputError(
      `${flag} takes an address like ${schemes[0]}://NAME:PASSWORD@HOST:PORT. ` +
        "Characters such as @, / and # in a password must be percent-encoded.",
    );
  }
  return { url, name: `${url.protocol}//${url.username && `${url.username}@`}${url.host}${url.pathname}` };
}
