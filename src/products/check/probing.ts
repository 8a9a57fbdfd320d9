import { LIMITS } from "../../model/limits.js";
import { literalClass } from "../../url/address.js";
import { hostnameOf } from "../../url/key.js";
import type { CheckContext, CheckPlan } from "./plan.js";
import type { Targets } from "./targets.js";
import type { Walk } from "./walk.js";

/** How many probes may wait for their host's turn. */
const WAITING = 2000;
/** So many hosts, none of which can be reached, are no coincidence. */
const OFFLINE_HOSTS = 3;

/** Probes what the crawl has no response for, in one round for each hop of the redirects. */
export async function probeAll(
  { plan, targets }: CheckContext,
  probe: NonNullable<CheckPlan["probe"]>,
  walk: Walk,
): Promise<void> {
  let [done, total] = [0, 0];
  for (let hop = 0; hop <= LIMITS.redirects; hop++) {
    const { count, due } = targets.takeForProbing();
    if (count === 0) return;
    total += count;
    const work = async (): Promise<void> => {
      for (let next = due.next(); !next.done && !plan.signal?.aborted; next = due.next()) {
        const target = targets.get(next.value.id);
        walk.settle({ ...target, next: undefined }, await probe(target.url, target.next !== undefined));
        // A chain may come back to one of its URLs with a new cookie, and is then let through.
        const { loops, redirects } = targets.follow(target.id);
        if (loops) for (const { id } of redirects) targets.probeAgain(id);
        plan.onProgress?.({ step: "probing", done: ++done, total });
      }
    };
    await Promise.all(Array.from({ length: Math.min(count, WAITING) }, work));
    await walk.run();
    // Some servers send HEAD to their error page, so a redirect that ends badly is asked for with GET.
    for (const { id } of targets.redirectsProbedOnce()) {
      const { reply } = targets.follow(id).end;
      if (reply?.kind === "response" && reply.status >= 400) targets.probeAgain(id);
    }
  }
}

/** The names of RFC 2606 fail everywhere, and this machine and its network are there without the internet. */
function needsInternet(origin: string): boolean {
  const hostname = hostnameOf(origin);
  return (literalClass(hostname) ?? "public") === "public" && !/\.(invalid|test|example|local)$/.test(hostname);
}

/** If no host on the internet has answered, the fault is this machine's and not the links'. */
export function forgiveIfOffline(targets: Targets): void {
  let silent = 0;
  for (const { origin, answered } of targets.outsideOrigins()) {
    if (!needsInternet(origin)) continue;
    if (answered) return;
    silent++;
  }
  if (silent >= OFFLINE_HOSTS) targets.markOffline(needsInternet);
}
