import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Content, PageDetails, Section } from "../../../server/api/schemas.js";
import { useJson } from "../../loading.js";
import { Empty, Notice, When } from "../../parts/feedback.js";
import { Choices } from "../../parts/layout.js";
import { Markdown } from "../../parts/markdown.js";
import { UrlLink } from "../../parts/pages.js";
import { here, navigate, parameter } from "../../router.js";
import { shortUrl } from "../../wording.js";

/** Beyond this, only the source is quick to show. */
const MAX_FORMATTED_LENGTH = 500_000;
/** Texts are compared in pieces of so many letters, since the main text lacks some of the page's, such as "[edit]". */
const PIECE = 4;
/** A place may begin with so many letters that the main text lacks. */
const MAX_LOST = 12;

/** A text that repeats itself without end must not freeze the page. */
const MAX_PLACES = 10_000;

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The block at which the shown text goes on most like `start`. */
function blockAt(root: Element, start: string): Element | undefined {
  const wanted = lettersOf(start);
  const pieces = Array.from({ length: wanted.length - PIECE + 1 }, (_, at) => wanted.slice(at, at + PIECE));
  const ends: [end: number, node: Node][] = [];
  let letters = "";
  for (const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    letters += lettersOf(walker.currentNode.textContent!);
    ends.push([letters.length, walker.currentNode]);
  }
  let best = { at: -1, score: 0 };
  let places = 0;
  for (const [lost, opening] of pieces.slice(0, MAX_LOST).entries()) {
    for (let at = letters.indexOf(opening); at >= 0 && places++ < MAX_PLACES; at = letters.indexOf(opening, at + 1)) {
      // A piece counts only near its own place, so that the text before or after the right place scores less.
      const isThere = (piece: string, offset: number): boolean =>
        letters.slice(at + Math.max(0, offset - 2 * MAX_LOST), at + offset + PIECE).includes(piece);
      const score = pieces.slice(lost).filter(isThere).length;
      const isEnough = score >= Math.min(pieces.length, letters.length - at) / 3;
      if (isEnough && score > best.score) best = { at, score };
    }
  }
  const node = best.at < 0 ? undefined : ends.find(([end]) => end > best.at)![1];
  return node?.parentElement?.closest("h2, h3, h4, h5, h6, p, li, pre, tr") ?? undefined;
}

/** A document that is no HTML has no anchors, but its headings are linked to by their words. */
function headingNamed(root: Element, section: string): Element | undefined {
  const wanted = lettersOf(shortUrl(section));
  return [...root.querySelectorAll("h2, h3, h4, h5, h6")].find((heading) => lettersOf(heading.textContent) === wanted);
}

/** Brings a section into view, and marks it. */
function SectionFinder({ url, section }: { url: string; section: string }): VNode {
  const { data } = useJson<Section>("/api/page/section", { url, section }, {});
  const [isMissing, setMissing] = useState(false);
  useEffect(() => {
    if (!data) return;
    if (data.url !== url) return navigate(here({ url: data.url, section }), true);
    const root = document.querySelector(".prose");
    const block = root && ((data.text && blockAt(root, data.text)) || headingNamed(root, section));
    setMissing(Boolean(root) && !block && section !== "top");
    if (!block) return;
    const show = (): void => block.scrollIntoView();
    // The same link may be followed again, which changes no address.
    const showAgain = (): void => void requestAnimationFrame(() => block.classList.contains("target") && show());
    block.classList.add("target");
    show();
    addEventListener("popstate", showAgain);
    return () => {
      block.classList.remove("target");
      removeEventListener("popstate", showAgain);
    };
  }, [data, parameter("as")]);
  return (
    <>
      {isMissing && (
        <Notice>
          {data?.text === undefined ? "This page has no section" : "The main text leaves out the section"} “
          {shortUrl(section)}”.
        </Notice>
      )}
    </>
  );
}

function NoText({ page: { location, state }, error }: { page: PageDetails; error: string | undefined }): VNode {
  const usual =
    state === "retired"
      ? "No copy of it is stored."
      : "Text is read from pages and documents that were fetched without an error.";
  return (
    <Empty icon="list" title="There is no text">
      {location ? (
        <p>
          It redirects to <UrlLink url={location} />
        </p>
      ) : (
        <p>{error ? `It cannot be read: ${error}` : usual}</p>
      )}
    </Empty>
  );
}

export function Text({ page }: { page: PageDetails }): VNode {
  const { url } = page;
  const given = parameter("url")!;
  // A hash route names its section in a parameter that the page's own URL lacks.
  const section =
    parameter("section") ??
    (url.includes("#") && given.startsWith(url) ? /^[?&][^=&]+=(.+)/.exec(given.slice(url.length))?.[1] : undefined);
  return (
    <When loaded={useJson<Content>("/api/page/content", { url }, {})}>
      {({ markdown, error }) => (
        <>
          {section && <SectionFinder key={section} url={url} section={section} />}
          {markdown ? (
            <>
              <Choices name="as" label="Form" of={{ "": "Formatted", source: "Markdown source" }} />
              <div class="card padded">
                {parameter("as") || markdown.length > MAX_FORMATTED_LENGTH ? (
                  <pre class="source-text">{markdown}</pre>
                ) : (
                  <Markdown text={markdown} />
                )}
              </div>
            </>
          ) : (
            <NoText page={page} error={error} />
          )}
        </>
      )}
    </When>
  );
}
