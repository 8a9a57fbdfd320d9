export const PURPOSES = ["search", "ai-input", "ai-train"] as const;
/** A use of a page that its publisher may allow or refuse. */
export type Purpose = (typeof PURPOSES)[number];

/** What a publisher permits (true) or refuses (false). A purpose that is absent has no stated preference. */
export type Usage = Partial<Record<Purpose, boolean>>;

/** The labels of Content-Signal, and of the successive IETF aipref vocabulary drafts behind Content-Usage. */
const PURPOSE_OF_LABEL = new Map<string, Purpose>([
  ["search", "search"],
  ["ai-input", "ai-input"],
  ["ai-use", "ai-input"],
  ["ai-output", "ai-input"],
  ["ai-train", "ai-train"],
  ["train-ai", "ai-train"],
  ["train-genai", "ai-train"],
]);

/** Labels for automated processing as a whole, which speak for each purpose that has no label of its own. */
const UMBRELLA_LABELS = new Set(["all", "bots", "tdm"]);

const PREFERENCE = /^([\w-]+)\s*=\s*"?(?:(yes|y|true|\?1)|no|n|false|\?0)"?$/;

/** Splits a robots.txt value such as `/blog/ train-ai=n` into its optional path pattern and its preferences. */
export function splitUsagePath(value: string): { path: string; preferences: string } {
  const path = /^[/*]\S*/.exec(value)?.[0] ?? "";
  return { path, preferences: value.slice(path.length) };
}

/** Reads a Content-Signal or Content-Usage value. A leading path, unknown labels and unknown answers are ignored. */
export function parseUsage(value: string): Usage {
  const usage: Usage = {};
  let umbrella: boolean | undefined;
  for (const member of splitUsagePath(value.trim()).preferences.toLowerCase().split(/[,;]/)) {
    const preference = PREFERENCE.exec(member.trim());
    if (!preference) continue;
    const label = preference[1]!.replaceAll("_", "-");
    const permitted = preference[2] !== undefined;
    const purpose = PURPOSE_OF_LABEL.get(label);
    if (purpose) usage[purpose] = permitted && usage[purpose] !== false;
    else if (UMBRELLA_LABELS.has(label)) umbrella = permitted && umbrella !== false;
  }
  if (umbrella !== undefined) for (const purpose of PURPOSES) usage[purpose] ??= umbrella;
  return usage;
}

/** Combines statements about the same content. A refusal wins. */
export function mergeUsage(...statements: (Usage | undefined)[]): Usage {
  const merged: Usage = {};
  for (const statement of statements) {
    for (const purpose of PURPOSES) {
      const permitted = statement?.[purpose];
      if (permitted !== undefined) merged[purpose] = permitted && merged[purpose] !== false;
    }
  }
  return merged;
}
