export const SCOPES = ["prefix", "host", "domain", "any"] as const;
export const ORDERS = ["auto", "bfs", "dfs", "opic", "pagerank", "best-first", "fish", "shark"] as const;
export const RENDER_MODES = ["auto", "always", "never"] as const;

export type ScopeKind = (typeof SCOPES)[number];
export type OrderName = (typeof ORDERS)[number];
export type HeaderField = readonly [name: string, value: string];

/** What is stored with a crawl. Sizes are bytes. A limit that is not set is `Infinity`. */
export interface Settings {
  scope: ScopeKind;
  include: readonly string[];
  exclude: readonly string[];
  blockHosts: readonly string[];
  depth: number;
  assets: boolean;
  external: boolean;
  sitemaps: boolean;
  guards: boolean;
  trust: readonly string[];
  maxPages: number;
  maxPagesPerHost: number;
  maxBytes: number;
  maxRate: number;
  maxSize: number;
  order: OrderName;
  topic: string | undefined;
  like: readonly string[];
  ascend: boolean;
  scriptLinks: boolean;
  forms: boolean;
  /** Queries for each form. */
  formBudget: number;
  /** A CSS selector for the part of a page whose changes count. */
  region: string | undefined;
  render: (typeof RENDER_MODES)[number];
  /** Where rendered pages may send POSTs that could change something. */
  allowPost: readonly string[];
  concurrency: number;
  /** These three have defaults that depend on the host's address. `delay` is in milliseconds. */
  perHost: number | undefined;
  perAddress: number | undefined;
  delay: number | undefined;
  /** Seconds. */
  timeout: number;
  retries: number;
  ignoreRobots: boolean;
  threads: number | undefined;
  cacheUrls: number;
  cacheHosts: number;
  userAgent: string | undefined;
  contact: string | undefined;
  /** Only headers that are known to be harmless. */
  header: readonly HeaderField[];
  /** Without its user name and password. */
  proxy: string | undefined;
  resolve: readonly string[];
  /** Certificates in PEM form. */
  ca: string | undefined;
  insecure: boolean;
  allowPrivate: boolean;
}

export const DEFAULTS: Settings = {
  scope: "prefix",
  include: [],
  exclude: [],
  blockHosts: [],
  depth: Infinity,
  assets: false,
  external: true,
  sitemaps: true,
  guards: true,
  trust: [],
  maxPages: Infinity,
  maxPagesPerHost: Infinity,
  maxBytes: Infinity,
  maxRate: Infinity,
  maxSize: 100e6,
  order: "auto",
  topic: undefined,
  like: [],
  ascend: false,
  scriptLinks: false,
  forms: false,
  formBudget: 500,
  region: undefined,
  render: "auto",
  allowPost: [],
  concurrency: 256,
  perHost: undefined,
  perAddress: undefined,
  delay: undefined,
  timeout: 60,
  retries: 2,
  ignoreRobots: false,
  threads: undefined,
  cacheUrls: 100_000,
  cacheHosts: 10_000,
  userAgent: undefined,
  contact: undefined,
  header: [],
  proxy: undefined,
  resolve: [],
  ca: undefined,
  insecure: false,
  allowPrivate: false,
};

export function hasTopic({ topic, like }: Settings): boolean {
  return topic !== undefined || like.length > 0;
}

export interface SavedCookie {
  domain: string;
  subdomains: boolean;
  path: string;
  secure: boolean;
  expires?: number;
  name: string;
  value: string;
}

/** What a run is given and never stores. */
export interface Credentials {
  headers: readonly HeaderField[];
  /** Authorization headers for single origins, from seeds of the form `https://name:password@host/`. */
  byOrigin: ReadonlyMap<string, string>;
  cookies: readonly SavedCookie[];
  /** `name:password` for the proxy. */
  proxy: string | undefined;
  /** If set, `headers` and `cookies` go to these origins and no other, whatever the seeds are. */
  onlyFor?: ReadonlySet<string>;
}

export const NO_CREDENTIALS: Credentials = { headers: [], byOrigin: new Map(), cookies: [], proxy: undefined };

/** Whether a run acts as a signed-in user of a site. A proxy's password is no part of that. */
export function isSignedIn({ headers, byOrigin, cookies }: Credentials): boolean {
  return headers.length + byOrigin.size + cookies.length > 0;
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
