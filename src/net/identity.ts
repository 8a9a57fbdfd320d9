import { VERSION } from "../model/package.js";
import { isOwners, type Root } from "../model/records.js";
import type { Credentials, HeaderField, Settings } from "../model/settings.js";
import { trustedTwins } from "../url/domain.js";
import { hostOf, originOf } from "../url/key.js";

/** Not zstd, which the tools that replay an archive cannot read. */
const ENCODINGS = "gzip, deflate, br";

/** A shorter secret may turn up in another header by chance. */
const UNMISTAKABLE = 8;

export function userAgentOf({ userAgent, contact }: Pick<Settings, "userAgent" | "contact">): string {
  return (userAgent ?? `dragline/${VERSION}`) + (contact ? ` (+${contact})` : "");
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
  readonly #secrets: HeaderField[];
  readonly #seedOrigins = new Set<string>();
  readonly #secretOrigins: ReadonlySet<string>;
  readonly #logins = new Map<string, string>();

  constructor(settings: Settings, credentials: Credentials, roots: readonly Root[]) {
    this.#usual = [
      onWire(["User-Agent", userAgentOf(settings)]),
      ["Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"],
      ["Accept-Encoding", ENCODINGS],
    ];
    this.#forSeeds = settings.header.map(onWire);
    this.#secrets = credentials.headers.map(onWire);
    this.#secretOrigins = credentials.onlyFor ?? this.#seedOrigins;
    for (const { url } of this.#forSeeds.length + this.#secrets.length > 0 ? roots.filter(isOwners) : [])
      for (const twin of trustedTwins(originOf(url))) this.#seedOrigins.add(twin);
    for (const [origin, login] of credentials.byOrigin)
      for (const twin of trustedTwins(origin)) this.#logins.set(twin, login);
  }

  headersFor(origin: string, anonymous = false): HeaderField[] {
    let fields: HeaderField[] = [["host", hostOf(origin)], ["connection", "keep-alive"], ...this.#usual];
    if (anonymous) return fields;
    if (this.#seedOrigins.has(origin)) fields = overlay(fields, this.#forSeeds);
    if (this.#secretOrigins.has(origin)) fields = overlay(fields, this.#secrets);
    const login = this.#logins.get(origin);
    return login ? overlay(fields, [["Authorization", login]]) : fields;
  }

  isSignedInAt(origin: string): boolean {
    return this.#logins.has(origin) || (this.#secrets.length > 0 && this.#secretOrigins.has(origin));
  }

  /** Whether a field holds one of the user's secrets: in a request, or where a server has echoed it. */
  isSecret([name, value]: HeaderField): boolean {
    return this.#secrets.some(
      (secret) =>
        value.includes(secret[1]) &&
        (secret[0].toLowerCase() === name.toLowerCase() || (secret[1].length >= UNMISTAKABLE && /^x-/i.test(name))),
    );
  }
}
