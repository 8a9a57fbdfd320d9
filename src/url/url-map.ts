import { siteOf } from "./domain.js";
import { originOf, targetOf } from "./key.js";

/** Two serialised URLs that end with a slash. */
export interface Mapping {
  from: string;
  to: string;
}

/** The URL with the longest `from` above it replaced. http, https and `www.` make no difference, as in a scope. */
export function mapUrl(mappings: readonly Mapping[], url: string): string {
  let [mapped, longest] = [url, 0];
  for (const { from, to } of mappings) {
    const [folder, target] = [targetOf(from), targetOf(url)];
    if (folder.length <= longest || siteOf(originOf(from)) !== siteOf(originOf(url))) continue;
    if (target.startsWith(folder) || `${target}/` === folder)
      [mapped, longest] = [to + target.slice(folder.length), folder.length];
  }
  return mapped;
}
