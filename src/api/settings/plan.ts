import type { OrderFunction } from "../../core/order/custom.js";
import { InputError } from "../../model/errors.js";
import { naming, text } from "../../model/option-values.js";
import type { Root } from "../../model/records.js";
import { isHashRoute } from "../../model/renderer.js";
import { basicAuthorization, type Credentials, type HeaderField, isSecretHeader } from "../../model/settings.js";
import { seedPageUrl, serialise } from "../../url/key.js";
import { parseSeed } from "../../url/seed.js";
import { loginOf, parseProxy } from "../../url/service-address.js";
import { readInput } from "../inputs/read-input.js";
import type { CrawlOptions, Hooks } from "./crawl-options.js";
import { parseOptions } from "./parse.js";
import type { AllSettings, Parsed } from "./table.js";
import { ALL_DEFAULTS } from "./table.js";

/**
 * `weight` says how much a page matters beside the other seeds, such as its number of visits. An `untrusted` seed is
 * never sent headers or a login, and opens no private address.
 */
export type Seed = string | URL | { url: string | URL; weight?: number; untrusted?: boolean };

/** What one run was asked to do, checked and with its files read. */
export interface Plan {
  /** Changes to the stored settings. `null` removes one. */
  changes: { [Name in keyof AllSettings]?: AllSettings[Name] | null };
  credentials: Credentials;
  /** The origins of `--credentials-for`. Even an empty list keeps the credentials from new seeds. */
  credentialsFor: string[] | undefined;
  seeds: Root[];
  /** The URLs of the seeds to take out. */
  remove: string[];
  /** The hash routes that seeds name. Each such seed stands for the page that holds its route. */
  routes: string[];
  maxTimeMs: number;
  retryFailed: boolean;
  anonymous: boolean;
  /** All options, for those that hold for one run. */
  given: Parsed;
  /** What only a program can give. */
  hooks: Hooks & { order?: OrderFunction };
}

type Warn = (message: string) => void;

const MAX_WARNINGS = 20;

/** Throws an `InputError` for anything that is wrong, before a crawl is touched. */
export async function makePlan(seeds: readonly Seed[], options: CrawlOptions): Promise<Plan> {
  const { signal, rule, fetcher, interact, onProgress, onWarning, order, ...flags } = options;
  const [orderName, orderFunction] = typeof order === "function" ? [undefined, order] : [order];
  const { parsed, urls } = await parseOptions({ ...flags, order: orderName });
  const warn = onWarning ?? (() => {});
  const { header, blockHosts, ca, user } = parsed;
  const proxy = typeof parsed.proxy === "string" ? naming("--proxy", () => parseProxy(text(parsed.proxy))) : undefined;
  const changes: Plan["changes"] = Object.fromEntries(Object.entries(parsed).filter(([name]) => name in ALL_DEFAULTS));
  const secret: HeaderField[] = header?.filter(isSecretHeader) ?? [];
  if (header) {
    // Giving the token again, as every later run must, is no wish to drop the stored headers.
    changes.header = header.filter((field) => !secret.includes(field));
    if (changes.header.length === 0 && secret.length > 0) delete changes.header;
  }
  if (parsed.login && !user)
    throw new InputError("--login needs a name and a password. Give --user NAME:PASSWORD, or set DRAGLINE_USER.");
  if (proxy) changes.proxy = proxy.url;
  if (blockHosts) changes.blockHosts = await readHosts(blockHosts, warn);
  if (ca) changes.ca = await readCertificates(ca);

  const byOrigin = new Map<string, string>();
  const routes: string[] = [];
  const toRoot = (seed: Seed, source: Root["source"]): Root => {
    const { url: given, weight, untrusted } = typeof seed === "object" && seed && "url" in seed ? seed : { url: seed };
    if (typeof given !== "string" && !(given instanceof URL))
      throw new InputError("A seed must be a URL, as text or a URL object.");
    const url = parseSeed(String(given));
    const login = loginOf(url);
    if (login) byOrigin.set(url.origin, basicAuthorization(login));
    const route = seedPageUrl(url)!;
    if (isHashRoute(route)) routes.push(route);
    return { url: serialise(url)!, source: untrusted ? "guest" : source, weight };
  };
  const named = [...seeds, ...urls].map((seed) => toRoot(seed, "named"));
  const listed = (await readSeeds(parsed, warn)).map((seed) => toRoot(seed, "listed"));
  return {
    changes,
    credentials: {
      ...{ headers: secret, byOrigin, user: user ?? undefined, proxy: proxy?.login },
      ...(await readCookies(parsed, warn)),
    },
    credentialsFor: parsed.credentialsFor ?? undefined,
    seeds: named.concat(listed),
    remove: parsed.remove ?? [],
    routes,
    maxTimeMs: 1000 * (parsed.maxTime ?? Infinity),
    retryFailed: parsed.retryFailed ?? false,
    anonymous: parsed.anonymous ?? false,
    given: parsed,
    hooks: { signal, rule, fetcher, interact, onProgress, onWarning, order: orderFunction },
  };
}

function report(warnings: readonly string[], warn: Warn): void {
  for (const warning of warnings.slice(0, MAX_WARNINGS)) warn(warning);
  if (warnings.length > MAX_WARNINGS) warn(`… and ${warnings.length - MAX_WARNINGS} more lines were left out.`);
}

async function readSeeds({ seeds: files }: Parsed, warn: Warn): Promise<Seed[]> {
  let all: Seed[] = [];
  for (const file of files ?? []) {
    const { parseSeedList } = await import("../inputs/seed-list.js");
    const { seeds, warnings } = parseSeedList(await readInput(file, "seed list"), file === "-" ? "stdin" : file);
    report(warnings, warn);
    all = all.concat(seeds);
  }
  return all;
}

async function readHosts(source: string | string[], warn: Warn): Promise<string[]> {
  if (source.length === 0) return [];
  const { parseHostList } = await import("../inputs/host-list.js");
  const { hosts, warnings } =
    typeof source === "string"
      ? parseHostList(await readInput(source, "host list"), source)
      : parseHostList(Buffer.from(source.join("\n")), "blockHosts");
  report(warnings, warn);
  return hosts.map((host) => host.replace(/[[\]]/g, ""));
}

async function readCookies({ cookies: file }: Parsed, warn: Warn): Promise<Pick<Credentials, "cookies" | "storage">> {
  if (!file) return { cookies: [] };
  const { parseCookieFile } = await import("../inputs/cookie-file.js");
  const { warnings, ...session } = parseCookieFile(await readInput(file, "cookie file"), file);
  report(warnings, warn);
  return session;
}

/** Only the certificates are kept, so that a private key in the same file is never stored. */
async function readCertificates(file: string): Promise<string> {
  const { X509Certificate } = await import("node:crypto");
  const bytes = Buffer.from(await readInput(file, "certificate file"));
  const blocks = bytes.toString("latin1").match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [
    bytes,
  ];
  try {
    return blocks.map((block) => new X509Certificate(block).toString()).join("");
  } catch {
    throw new InputError(`${file} holds no valid certificate. Give --ca a file in PEM or DER form.`);
  }
}
