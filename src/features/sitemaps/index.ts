import { defineFeature } from "../../core/feature.js";

export const sitemaps = defineFeature({
  options: {
    sitemaps: {
      group: "What to crawl",
      type: "switch",
      default: true,
      affectsRules: true,
      also: ["request", "mcp"],
      help: "do not read robots.txt's sitemaps or /sitemap.xml",
    },
  },
  create: async (run, settings) => (await import("./feature.js")).sitemapsOf(run, settings.sitemaps),
});
