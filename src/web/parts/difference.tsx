import type { VNode } from "preact";
import type { Difference } from "../../server/api/schemas.js";
import { counted } from "../wording.js";
import { UrlLink } from "./pages.js";

type Parts = NonNullable<Difference["parts"]>;

const TAGS = { same: "span", removed: "del", added: "ins" } as const;

function passagesOf(parts: Parts): Parts[] {
  const passages: Parts[] = [];
  for (const { type, text } of parts) {
    for (const [at, line] of text.split("\n").entries()) {
      if (at > 0 || passages.length === 0) passages.push([]);
      passages.at(-1)!.push({ type, text: line });
    }
  }
  return passages;
}

function Passage({ parts }: { parts: Parts }): VNode {
  const pieces = parts.map(({ type, text }, at) => {
    const Tag = TAGS[type];
    return <Tag key={at}>{text}</Tag>;
  });
  return <p dir="auto">{pieces}</p>;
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
  const passages = passagesOf(difference.parts ?? []);
  const shown = passages.slice(0, maxPassages);
  return (
    <div class="diff">
      {shown.map((parts, at) => (
        <Passage key={at} parts={parts} />
      ))}
      {passages.length > shown.length && (
        <div class="muted">and {counted(passages.length - shown.length, "more passage")}</div>
      )}
      <Links urls={difference.linksAdded} how="added" />
      <Links urls={difference.linksRemoved} how="removed" />
    </div>
  );
}
