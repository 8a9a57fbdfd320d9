import { defineFeature } from "../../core/feature.js";

/** Only a crawl of the open web has domains of differing trust. */
export const trust = defineFeature({
  options: {},
  create: async (run, { scope }) =>
    scope === "any" && run.plan.order.sharesByTrust ? new (await import("./feature.js")).DomainBudgets(run) : undefined,
});
