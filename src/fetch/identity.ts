import zlib from "node:zlib";
import { isOwners, type Root } from "../model/records.js";
import { type Credentials, type HeaderField, isSecretHeader, type Settings } from "../model/settings.js";
import { VERSION } from "../model/version.js";
import { twinsOf } from "../url/domain.js";
import { hostOf, originOf } from "../url/key.js";

const ENCODINGS = `gzip, deflate, br${"createZstdDecompress" in zlib ? ", zstd" : ""}`;

export function userAgentOf({ userAgent, contact }: Pick<Settings, "userAgent" | "contact">): string {
  return (userAgent ?? `dragline/${VERSION}`) + (contact ? ` (+${contact})` : "");
}

/** A seed's origin with its https and `www.` twins. An https seed has no plain twin, which would show the secret. */
function trustedTwins(origin: string): string[] {
  return twinsOf(origin).filter((twin) => origin.startsWith("http:") || twin.startsWith("https:"));
}

/** Text as the bytes that it is on the wire. */
function onWire([name, value]: HeaderField): HeaderField {
  return [name, Buffer.from(value).toString("latin1")];
}

/** Later fields replace earlier ones of the same name, and an empty value removes one, as in curl. */
export function overlay(fields: readonly HeaderField[], later: readonly HeaderField[]): HeaderField[] {
  const replaced = new Set(later.map(([name]) => name.toLowerCase()));
  return [...fields.filter(([name]) => !replaced.has(name.toLowerCase())), ...later.filter(([, value]) => value)];
}

/** Who the crawler says it is to each origin. The user's headers go to the seeds' origins and nowhere else. */
export class Identity {
  readonly #usual: HeaderField[];
  readonly #forSeeds: HeaderField[];
  readonly #seedOrigins = new Set<string>();
  readonly #logins = new Map<string, string>();

  constructor(settings: Settings, credentials: Credentials, roots: readonly Root[]) {
    this.#usual = [
      onWire(["User-Agent", userAgentOf(settings)]),
      ["Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"],
      ["Accept-Encoding", ENCODINGS],
    ];
    this.#forSeeds = [...settings.header, ...credentials.headers].map(onWire);
    for (const { url } of this.#forSeeds.length > 0 ? roots.filter(isOwners) : [])
      for (const twin of trustedTwins(originOf(url))) this.#seedOrigins.add(twin);
    for (const [origin, login] of credentials.byOrigin)
      for (const twin of trustedTwins(origin)) this.#logins.set(twin, login);
  }

  headersFor(origin: string, anonymous = false): HeaderField[] {
    // The first two as undici writes them, so that the archived request is the one that was sent.
    let fields: HeaderField[] = [["host", hostOf(origin)], ["connection", "keep-alive"], ...this.#usual];
    if (anonymous) return fields;
    if (this.#seedOrigins.has(origin)) fields = overlay(fields, this.#forSeeds);
    const login = this.#logins.get(origin);
    return login ? overlay(fields, [["Authorization", login]]) : fields;
  }

  isSignedInAt(origin: string): boolean {
    return (
      this.#logins.has(origin) ||
      (this.#seedOrigins.has(origin) && this.#forSeeds.some(([name]) => isSecretHeader(name)))
    );
  }
}
