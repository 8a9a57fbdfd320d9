import { errorMessage } from "../../model/errors.js";
import { isHashRoute, type Rendered, type RenderFailure, type RenderRequest } from "../../model/renderer.js";
import { Flattened } from "./flatten.js";
import { settle, TooLarge } from "./settle.js";
import type { Tab } from "./tab.js";
import { LoadFault, Traffic, type TrafficParts } from "./traffic.js";

/** The share of a page's time in which it may settle. The rest is for reading it as it then is. */
const SETTLING_SHARE = 0.8;

export class OutOfTime extends Error {}

export const CANCELLED: RenderFailure = { kind: "failure", reason: "cancelled", message: "rendering was cancelled" };

/** Runs one page in a tab. A page that spins never lets this end, so the caller keeps the time. */
export async function renderIn(
  tab: Tab,
  request: RenderRequest,
  parts: TrafficParts,
  ending: AbortController,
): Promise<Rendered> {
  const until = performance.now() + request.timeoutMs * SETTLING_SHARE;
  const traffic = new Traffic(tab, request, parts, ending);
  tab.occupant = traffic;
  await traffic.cookies.sync();
  await tab.go(request.url);
  const unsettled = await settle(tab, traffic, until, ending.signal);
  const snapshot = await tab.session.send("DOMSnapshot.captureSnapshot", { computedStyles: [] });
  await traffic.cookies.sync();
  const { html, hashRoutes } = new Flattened(snapshot, request.url);
  const navigations = [...traffic.navigations.values()];
  for (const { url } of navigations) if (isHashRoute(url)) hashRoutes.add(url);
  return {
    kind: "rendered",
    html: Buffer.from(html),
    navigations,
    hashRoutes: [...hashRoutes],
    note: traffic.note ?? unsettled,
  };
}

/** What a page's error means to the caller. An error of the caller's own is thrown. */
export function failureOf(error: unknown): RenderFailure {
  if (error instanceof LoadFault) throw error.cause;
  if (error === CANCELLED) return CANCELLED;
  const reason = error instanceof OutOfTime ? "timeout" : error instanceof TooLarge ? "too-large" : "crashed";
  return { kind: "failure", reason, message: errorMessage(error).split("\n", 1)[0]! };
}
