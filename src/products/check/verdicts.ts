import { STATUS_CODES } from "node:http";
import type { Finding, Reply, Severity } from "../../model/findings.js";
import { originOf } from "../../url/key.js";
import type { CheckPlan } from "./plan.js";
import { REFUSALS, type Route } from "./targets.js";

export type Verdict = Pick<Finding, "kind" | "severity" | "status" | "message">;

const describe = (status: number): string => `${status} ${STATUS_CODES[status] ?? ""}`.trim();

/** Of another site's failures, only those are errors that say the thing is not there. */
function faultOf(reply: Reply, isOwn: boolean): Verdict | undefined {
  if (reply.kind === "unchecked") return undefined;
  const { status } = reply;
  const message = reply.kind === "failure" ? reply.message : (reply.missing ?? describe(reply.status));
  if (REFUSALS.has(status!) || (reply.kind === "failure" && reply.reason === "blocked"))
    return { kind: "blocked", severity: "warning", status, message };
  if (reply.kind === "answer" && reply.status < 400 && !reply.missing) return undefined;
  const isAbsent = reply.kind === "answer" ? status === 404 || status === 410 : reply.reason === "dns";
  return { kind: "broken-link", severity: isOwn || isAbsent ? "error" : "warning", status, message };
}

/** What is wrong with a link that takes this route, if anything, but for its fragment. */
export function verdictOn(
  { end, redirects, loops }: Route,
  { scope, nameOf, explainMissing }: CheckPlan,
): Verdict | undefined {
  const isOwn = (url: string): boolean => scope.hasRootAt(originOf(url));
  if (loops) {
    const severity: Severity = redirects.every(({ url }) => isOwn(url)) ? "error" : "warning";
    return { kind: "broken-link", severity, status: redirects.at(-1)?.reply.status, message: "redirects without end" };
  }
  const fault = end.reply && faultOf(end.reply, isOwn(end.url));
  if (fault?.status === 404) fault.message = explainMissing?.(end.url) ?? fault.message;
  if (fault)
    return redirects.length > 0
      ? { ...fault, message: `${fault.message}, after a redirect to ${nameOf(end.url)}` }
      : fault;
  // Another site's temporary redirects, to a login or a mirror, are nothing that a link could spare.
  const stop = redirects.findIndex(({ url, reply }) => !isOwn(url) && reply.status !== 301 && reply.status !== 308);
  const chain = stop < 0 ? redirects : redirects.slice(0, stop);
  if (chain.length < 2) return undefined;
  const message = `${chain.length} redirects lead to ${nameOf(chain.at(-1)!.reply.location!)}`;
  return {
    kind: "redirect",
    severity: "warning",
    status: end.reply?.kind === "answer" ? end.reply.status : undefined,
    message,
  };
}
