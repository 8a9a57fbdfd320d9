import { defineFeature } from "../../core/feature.js";

export const sitemaps = defineFeature({
  options: {
    sitemaps: {
      group: "What to crawl",
      type: "switch",
      default: true,
      affectsRules: true,
      also: ["request", "mcp"],
      label: "Read sitemaps",
      help: "do not look for sitemaps in robots.txt, at the root or in a seed's folder",
    },
  },
  create: async (run, settings) => (await import("./feature.js")).sitemapsOf(run, settings.sitemaps),
});
