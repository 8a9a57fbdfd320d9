import type { VNode } from "preact";
import type { Difference } from "../../server/api/schemas.js";
import { counted } from "../wording.js";
import { UrlLink } from "./pages.js";

const EDITS = /(\[-.*?-\]|\{\+.*?\+\})/;

function Passage({ text }: { text: string }): VNode {
  const parts = text.split(EDITS).map((part, at) => {
    if (at % 2 === 0) return part;
    const Edit = part.startsWith("[") ? "del" : "ins";
    return <Edit key={at}>{part.slice(2, -2)}</Edit>;
  });
  return <p dir="auto">{parts}</p>;
}

function Links({ urls = [], how }: { urls?: string[]; how: string }): VNode | null {
  if (urls.length === 0) return null;
  return (
    <details open={urls.length <= 3}>
      <summary>
        {counted(urls.length, "link")} {how}
      </summary>
      <ul class="plain-list">
        {urls.map((url) => (
          <li key={url}>
            <UrlLink url={url} />
          </li>
        ))}
      </ul>
    </details>
  );
}

export function Diff({ difference, maxPassages }: { difference: Difference; maxPassages?: number }): VNode {
  const passages = difference.diff?.split("\n") ?? [];
  const shown = passages.slice(0, maxPassages);
  return (
    <div class="diff">
      {shown.map((text, at) => (
        <Passage key={at} text={text} />
      ))}
      {passages.length > shown.length && (
        <div class="muted">and {counted(passages.length - shown.length, "more passage")}</div>
      )}
      <Links urls={difference.linksAdded} how="added" />
      <Links urls={difference.linksRemoved} how="removed" />
    </div>
  );
}
