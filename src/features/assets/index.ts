import { defineFeature } from "../../core/feature.js";

/** With `--assets`, finds those that only a script names: the modules that it imports, and pictures in data attributes. */
export const assets = defineFeature({
  options: {},
  async create(run, settings) {
    if (settings.assets) return new (await import("./feature.js")).ScriptAssets(run);
    return { start: async () => void (await run.whenChanged("readsScriptAssets", false, () => undefined)) };
  },
});
