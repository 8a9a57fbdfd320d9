// Markdown becomes elements by way of its tokens. No crawled text is ever parsed as HTML.
import MarkdownIt, { type Token } from "markdown-it";
import { type ComponentChild, createElement, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { pageAddress } from "../router.js";
import { useArchive } from "../status.js";
import { isWebUrl } from "../wording.js";

const parser = new MarkdownIt({ html: false });
/** The first line of a note or a warning. */
const ALERT = /^\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]$/;

function ArchivedImage({ url, text }: { url: string; text: string }): VNode {
  const archived = useArchive();
  return isWebUrl(url) ? <img src={archived(url)} alt={text} loading="lazy" /> : <span>{text}</span>;
}

function leaf(token: Token): ComponentChild {
  const { type, content } = token;
  if (type === "inline") return toNodes(token.children ?? []);
  if (type === "image") return <ArchivedImage url={String(token.attrGet("src"))} text={content} />;
  if (type === "code_inline") return <code>{content}</code>;
  if (type === "fence" || type === "code_block") return <pre>{content}</pre>;
  if (type === "hardbreak" || type === "hr") return createElement(token.tag, {});
  const alert = type === "text" && ALERT.exec(content)?.[1];
  if (alert) return <strong>{`${alert[0]}${alert.slice(1).toLowerCase()}:`}</strong>;
  return type === "softbreak" ? " " : content;
}

/** A link in the text leads to its page's text. A hash route is a page; any other fragment is a section of one. */
function textAddress(link: string): string {
  const [, url = link, section] = /^([^#]*)#(?![/!])(.*)$/.exec(link) ?? [];
  return pageAddress(url, { tab: "text", section });
}

/** The parser chooses the tag. Of the attributes, only a list's start and a link's web address are taken. */
function parent(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.hidden) return children;
  if (token.tag === "ol") return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
  // The view has the first level to itself.
  if (token.tag !== "a")
    return createElement(
      token.tag.replace(/\d/, (n) => `${Math.min(6, +n + 1)}`),
      {},
      children,
    );
  const url = String(token.attrGet("href"));
  return isWebUrl(url) ? <a href={textAddress(url)}>{children}</a> : children;
}

function toNodes(tokens: Token[]): ComponentChild[] {
  const levels: ComponentChild[][] = [[]];
  const opened: Token[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      opened.push(token);
      levels.push([]);
    } else {
      const node = token.nesting === 0 ? leaf(token) : parent(opened.pop()!, levels.pop()!);
      levels.at(-1)!.push(node);
    }
  }
  return levels[0]!;
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(
    () => (
      <article class="prose" dir="auto">
        {toNodes(parser.parse(text, {}))}
      </article>
    ),
    [text],
  );
}
