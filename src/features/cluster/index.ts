import { defineFeature } from "../../core/feature.js";

export const cluster = defineFeature({
  options: {},
  async create(run) {
    const { peers } = run.plan;
    if (!peers) return undefined;
    const { ClusterSync, opening } = await import("./feature.js");
    return peers.role === "opener" ? opening(run, peers) : new ClusterSync(run, peers);
  },
});
