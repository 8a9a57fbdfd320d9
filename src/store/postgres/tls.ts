// libpq's `sslmode`. The driver's own `uselibpqcompat` makes no second try, and reads neither the variables, the
// default files, `sslcrl` nor `sslpassword`. So it is given each way to connect as options of Node's.

import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type ConnectionOptions, createSecureContext } from "node:tls";
import pg from "pg";
import { errorCode, errorMessage, InputError } from "../../model/errors.js";

/** Whether each try uses TLS. */
const TRIES: Record<string, boolean[]> = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
  require: [true],
  "verify-ca": [true],
  "verify-full": [true],
};

const DEFAULT_FILES = {
  sslrootcert: "root.crt",
  sslcrl: "root.crl",
  sslcert: "postgresql.crt",
  sslkey: "postgresql.key",
};

/** The ways to connect to an address, in the order in which to try them. */
export function waysToConnect(address: URL): Pick<pg.ClientConfig, "connectionString" | "ssl">[] {
  const url = new URL(address);
  // What stayed in the address would overrule `ssl`.
  for (const name of ["ssl", "sslmode", "sslpassword", ...Object.keys(DEFAULT_FILES)]) url.searchParams.delete(name);
  const mode = modeOf(address);
  const isSocket = new pg.Client({ connectionString: url.href, ssl: true }).host.startsWith("/");
  const tries = isSocket ? [false] : TRIES[mode]!;
  return tries.map((isSecure) => ({ connectionString: url.href, ssl: isSecure && tlsOptions(address, mode) }));
}

function setting(address: URL, name: string): string | undefined {
  return address.searchParams.get(name) || process.env[`PG${name.toUpperCase()}`] || undefined;
}

function modeOf(address: URL): string {
  const [flag, trustsSystem] = [address.searchParams.get("ssl"), setting(address, "sslrootcert") === "system"];
  if (flag !== null && flag !== "true") throw new InputError(`--db has ssl=${flag}. Give an sslmode in its place.`);
  const given = flag && !address.searchParams.has("sslmode") ? "require" : setting(address, "sslmode");
  const mode = given ?? (trustsSystem ? "verify-full" : "prefer");
  if (!Object.hasOwn(TRIES, mode))
    throw new InputError(`"${mode}" is no sslmode. --db and $PGSSLMODE take ${Object.keys(TRIES).join(", ")}.`);
  if (trustsSystem && mode !== "verify-full")
    throw new InputError("sslrootcert=system needs sslmode=verify-full, since anyone can get a public certificate.");
  if (setting(address, "sslcrldir")) throw new InputError("sslcrldir is not read. Name the list's file with sslcrl.");
  return mode;
}

function tlsOptions(address: URL, mode: string): ConnectionOptions {
  const ca = setting(address, "sslrootcert") === "system" ? undefined : contentOf(address, "sslrootcert");
  if (!ca && mode === "verify-ca")
    throw new InputError("sslmode=verify-ca needs the authority's certificate. Name its file with sslrootcert.");
  const cert = contentOf(address, "sslcert");
  const options: ConnectionOptions = {
    ca,
    crl: ca && contentOf(address, "sslcrl"),
    cert,
    key: cert && contentOf(address, "sslkey"),
    passphrase: address.searchParams.get("sslpassword") ?? "",
    // A root certificate counts in every mode. Without one, verify-full goes by Node's authorities.
    rejectUnauthorized: ca !== undefined || mode === "verify-full",
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
  };
  if (cert && !options.key) throw new InputError("A client certificate needs its key. Name that file with sslkey.");
  try {
    // Else `prefer` would take a bad file for a server without TLS.
    if (cert || options.crl) createSecureContext(options);
  } catch (error) {
    throw new InputError(
      `The files for TLS to PostgreSQL cannot be used (${errorMessage(error)}). Check that sslcert, sslkey and ` +
        "sslcrl are in PEM format, that the key is the certificate's, and its sslpassword.",
    );
  }
  return options;
}

/** A file that is named must be there, or a slip of the pen would turn a check off. */
function contentOf(address: URL, name: keyof typeof DEFAULT_FILES): Buffer | undefined {
  const named = setting(address, name);
  const folder =
    process.platform === "win32" ? join(process.env.APPDATA ?? "", "postgresql") : join(homedir(), ".postgresql");
  const file = named ?? join(folder, DEFAULT_FILES[name]);
  try {
    return named || existsSync(file) ? readFileSync(file) : undefined;
  } catch (error) {
    throw new InputError(
      `${file} cannot be read (${errorCode(error)}). Check ${name} in --db, or $PG${name.toUpperCase()}.`,
    );
  }
}
