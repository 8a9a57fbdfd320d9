export type HeaderField = readonly [name: string, value: string];

export interface SavedCookie {
  domain: string;
  subdomains: boolean;
  path: string;
  secure: boolean;
  expires?: number;
  name: string;
  value: string;
  /** It is known not to be HttpOnly. */
  forScripts?: boolean;
}

/** One item of what a browser keeps for the scripts of an origin. */
export type StorageItem = readonly [area: "localStorage" | "sessionStorage", name: string, value: string];

/** How a run signs in through a form. */
export interface Login {
  url: string;
  name: string;
  password: string;
  /** The origins that may be sent the password. */
  passwordFor: ReadonlySet<string>;
  /** Those, and the others that may be sent the session. */
  sessionFor: ReadonlySet<string>;
}

/** What a run is given and never stores. */
export interface Credentials {
  headers: readonly HeaderField[];
  /** Authorization headers for single origins, from seeds of the form `https://name:password@host/`. */
  byOrigin: ReadonlyMap<string, string>;
  cookies: readonly SavedCookie[];
  /** By origin. */
  storage?: ReadonlyMap<string, readonly StorageItem[]>;
  /** `name:password`, until the crawl's settings say whether it is for a header or for `login`. It is never sent. */
  user?: string;
  login?: Login;
  /** `name:password` for the proxy. */
  proxy: string | undefined;
  /** If set, `headers` and `cookies` go to these origins and no other, whatever the seeds are. */
  onlyFor?: ReadonlySet<string>;
}

export const NO_CREDENTIALS: Credentials = { headers: [], byOrigin: new Map(), cookies: [], proxy: undefined };

/** Whether a run acts as a signed-in user of a site. A proxy's password is no part of that. */
export function isSignedIn({ headers, byOrigin, cookies, storage, user, login }: Credentials): boolean {
  return Boolean(headers.length || byOrigin.size || cookies.length || storage?.size || user || login);
}

const LOGIN_HEADER = /auth(?!enticate|or\b)|cookie|token|secret|passw|session|credential|signature|jwt|key(?![a-z])/i;
const HARMLESS_HEADER =
  /^(accept(-(language|encoding|charset))?|user-agent|from|host|origin|referer|cache-control|pragma|content-type|dnt|save-data|sec-(gpc|fetch-.*|ch-.*)|upgrade-insecure-requests|x-requested-with|x-forwarded-proto)$/i;

/** Whether a header's name says that it proves who is asking. No such value is archived, whoever sent it. */
export function isLoginHeader(name: string): boolean {
  return LOGIN_HEADER.test(name);
}

/** Whether a header that the user gave must stay out of the database, the archive and all output. */
export function isSecretHeader([name, value]: HeaderField): boolean {
  return value !== "" && !HARMLESS_HEADER.test(name);
}

export function basicAuthorization(nameAndPassword: string): string {
  return `Basic ${Buffer.from(nameAndPassword).toString("base64")}`;
}
