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

const SECRET_PARAMETER = /pass|pwd|secret|token/i;

/** A bare /, ? or # in a password ends the authority, and the password would be taken for a port and a path. */
function isMisread({ username, password, pathname, search, hash }: URL): boolean {
  try {
    decodeURIComponent(username + password);
    return hash !== "" || pathname.includes("@") || /[?&][^=]*@/.test(search);
  } catch {
    return true;
  }
}

/** The error never repeats the text, which may hold a password. */
function parseServiceAddress(text: string, flag: string, schemes: readonly string[]): ServiceAddress {
  const url = URL.parse(text.trim());
  if (!url || !schemes.includes(url.protocol.slice(0, -1)) || !text.includes("://") || isMisread(url)) {
    throw new InputError(
      `${flag} takes an address like ${schemes[0]}://NAME:PASSWORD@HOST:PORT. ` +
        "Characters such as @, /, % and # in a password must be percent-encoded.",
    );
  }
  // Parameters may say where the server is, or how to reach it.
  const query = String(new URLSearchParams([...url.searchParams].filter(([name]) => !SECRET_PARAMETER.test(name))));
  const server = `${url.protocol}//${url.username && `${url.username}@`}${url.host}`;
  return { url, name: `${server}${url.pathname}${query && `?${query.replaceAll("%2F", "/")}`}` };
}
