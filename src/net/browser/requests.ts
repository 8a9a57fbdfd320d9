// Which of a page's requests may be made, and what of a request and its response is passed on.
import type { Resource, ResourceKind, SubRequest } from "../../model/renderer.js";
import type { HeaderField } from "../../model/settings.js";
import { domainOf } from "../../url/domain.js";
import { BOUNDS } from "./bounds.js";

/** The parts of the protocol's Fetch.requestPaused that are used. */
export interface PausedRequest {
  requestId: string;
  frameId: string;
  resourceType: string;
  request: { url: string; method: string; headers: Record<string, string>; postDataEntries?: { bytes?: string }[] };
}

export type PageRequest = Omit<SubRequest, "signal">;

/** Beacons, reports, prefetches, manifests and event streams have no kind, and are never loaded. */
const KINDS: Record<string, ResourceKind | undefined> = {
  Document: "frame",
  Script: "script",
  Stylesheet: "style",
  XHR: "data",
  Fetch: "data",
  Preflight: "data",
  Other: "data",
  Image: "image",
  Font: "font",
  Media: "media",
  TextTrack: "media",
};

/** The fetcher's to write, or about the browser and its cache. */
const NOT_SENT =
  /^(host|connection|content-length|cookie|user-agent|accept-encoding|upgrade-insecure-requests|sec-.*)$/;
/** No longer true of a decoded body, or orders to download, connect, prompt or change process. */
const NOT_GIVEN =
  /^(content-(encoding|length|disposition)|transfer-encoding|set-cookie|link|alt-svc|refresh|nel|report-to|reporting-endpoints|speculation-rules|(www|proxy)-authenticate|(accept|critical)-ch|cross-origin-(opener|embedder)-policy|document-isolation-policy|origin-agent-cluster)$/;

/** Which POSTs are sent is for whoever loads them to decide. */
function mayBeMade(method: string, kind: ResourceKind, headers: Map<string, string>, body: Buffer): boolean {
  if (headers.has("x-http-method-override")) return false;
  if (method === "OPTIONS") return /^(GET|HEAD|POST)$/.test(headers.get("access-control-request-method") ?? "GET");
  if (method === "POST") return kind === "data" && body.length <= BOUNDS.postBytes;
  return method === "GET" || method === "HEAD";
}

export function isWebUrl(url: string): boolean {
  return /^https?:\/\//.test(url) && URL.canParse(url);
}

export function isOnSite(url: string | undefined, pageOrigin: string): boolean {
  return url !== undefined && isWebUrl(url) && domainOf(new URL(url).origin) === domainOf(pageOrigin);
}

/** The request as the crawler would make it, or undefined if it must not be made. */
export function pageRequestOf(
  paused: PausedRequest,
  page: { origin: string; frameId: string },
): PageRequest | undefined {
  const { url, method, postDataEntries = [] } = paused.request;
  const fields = Object.entries(paused.request.headers);
  const headers = new Map(fields.map(([name, value]) => [name.toLowerCase(), value]));
  const accept = headers.get("accept") ?? "";
  const isIcon = paused.resourceType === "Other" && accept.startsWith("image/");
  const kind = isIcon ? "image" : KINDS[paused.resourceType];
  if (!kind || !isWebUrl(url) || accept === "text/event-stream") return undefined;
  if (headers.has("sec-purpose") || headers.has("service-worker")) return undefined;
  const body = Buffer.concat(postDataEntries.map(({ bytes = "" }) => Buffer.from(bytes, "base64")));
  if (!mayBeMade(method, kind, headers, body)) return undefined;

  const asker = paused.frameId === page.frameId ? page.origin : (headers.get("origin") ?? headers.get("referer"));
  const target = new URL(url);
  target.username = target.password = "";
  return {
    url: target.href,
    method,
    headers: fields.filter(([name]) => !NOT_SENT.test(name.toLowerCase())),
    ...(method === "POST" && { body }),
    anonymous: method === "OPTIONS" || !isOnSite(url, page.origin) || !isOnSite(asker, page.origin),
    asker: asker && isWebUrl(asker) ? new URL(asker).origin : undefined,
    kind,
  };
}

export function originHeaderOf({ headers }: PageRequest): string | undefined {
  return headers.find(([name]) => name.toLowerCase() === "origin")?.[1];
}

/**
 * The browser does not know that the crawler added the user's credentials, so it would let another origin read an
 * answer that the server shares only with strangers.
 */
export function showsSecrets(asked: PageRequest, { sentCredentials, headers }: Resource): boolean {
  const origin = originHeaderOf(asked);
  if (!sentCredentials || origin === undefined || origin === new URL(asked.url).origin) return false;
  return headers.has("access-control-allow-origin") && headers.get("access-control-allow-credentials")?.[0] !== "true";
}

export function headersForBrowser(headers: Resource["headers"]): HeaderField[] {
  return [...headers].flatMap(([name, values]) =>
    NOT_GIVEN.test(name) ? [] : values.map((value): HeaderField => [name, value]),
  );
}
