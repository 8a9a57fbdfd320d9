import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { productToken } from "../../content/robots/product-token.js";
import { ProbeSession } from "../../features/session/probes.js";
import type { Fetcher } from "../../model/fetcher.js";
import type { Reply } from "../../model/findings.js";
import { DEFAULTS, isSignedIn, type Settings } from "../../model/settings.js";
import type { StoreReader } from "../../model/store.js";
import { WebFetcher } from "../../net/fetcher.js";
import { userAgentOf } from "../../net/identity.js";
import { Prober } from "../../products/check/prober.js";
import { originOf } from "../../url/key.js";
import { Scope } from "../../url/scope.js";
import { userRules } from "../run/engine.js";
import type { Plan } from "../settings/plan.js";
import { resolvePlan } from "../settings/stored.js";
import type { CheckTarget } from "./target.js";

interface Probing {
  probe?(url: string, withGet: boolean): Promise<Reply>;
  close(): Promise<void>;
}

/** Leaves the reason `dns` to a name that does not exist. A name server that fails to answer says nothing of a link. */
async function withSureDns(reply: Reply, url: string, fetcher: Fetcher): Promise<Reply> {
  if (reply.kind !== "failure" || reply.reason !== "dns") return reply;
  const lookup = await fetcher.locate(originOf(url));
  return lookup.kind === "failure" && lookup.reason === "dns" && !lookup.transient
    ? reply
    : { ...reply, reason: "network" };
}

/** A crawl of a folder has settings of its own, so there only the flags count. */
export async function startProbing(
  store: StoreReader,
  { folder, mappings }: CheckTarget,
  plan: Plan,
  deadline: number,
  { maySignIn, onWarning = () => {} }: { maySignIn: boolean; onWarning?: (message: string) => void },
): Promise<Probing> {
  const { fetcher: fetch, signal, rule } = plan.hooks;
  const stored = await resolvePlan({ ...plan, anonymous: true }, store);
  const given = Object.entries(plan.changes).filter(([, value]) => value !== null);
  const settings: Settings = folder ? { ...DEFAULTS, ...Object.fromEntries(given) } : stored.settings;
  if (!settings.external) return { close: async () => {} };
  const { credentials } = stored;
  const spool = join(tmpdir(), `dragline-probes-${randomUUID()}`);
  const fetcher = new WebFetcher({ settings, credentials, roots: stored.roots, spool, fetch });
  const agent = productToken(userAgentOf(settings));
  const extraRules = userRules({ rule });
  const prober = new Prober({
    ...{ store, fetcher, settings, agent, clock: Date.now },
    signedIn: isSignedIn(credentials),
    extraRules,
    named: new Set(mappings.map(({ to }) => originOf(to))),
  });
  const { login } = credentials;
  const gates = { requester: prober.requests, fetcher, cookies: fetcher.scriptCookies, settings, extraRules };
  const choice = { browser: plan.given.browser, render: stored.settings.render };
  const session =
    login && maySignIn ? new ProbeSession({ ...gates, login, scope: new Scope("any") }, choice, onWarning) : undefined;
  const stop = (): void => prober.stop();
  const timer = setTimeout(stop, Math.min(Math.max(0, deadline - Date.now()), 2 ** 31 - 1));
  signal?.addEventListener("abort", stop);
  return {
    async probe(url, withGet) {
      const probe = (): Promise<Reply> => prober.probe(url, withGet);
      return withSureDns(await (session?.ask(url, probe) ?? probe()), url, fetcher);
    },
    close: () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
      stop();
      return fetcher.close();
    },
  };
}
