import { Lru } from "../../model/lru.js";
import { type Control, type Purpose, purposeOf } from "./controls.js";
import { ControlFlag } from "./layout.js";
import { decodedText } from "./strings.js";

/** A control that reveals more: `sure` by its markup, or `unsure` where only a press can tell. */
export type ControlSign = "sure" | "unsure";

/** What a control's own markup tells, without the page around it. */
interface Reading {
  purpose: Purpose | undefined;
  /** The id of its panel. */
  panel: string | undefined;
  namesUrl: boolean;
}

/** In bytes. An icon in SVG takes most of them. */
const MAX_CONTROL_LENGTH = 3000;
const ATTRIBUTE = /([^\s"'<>/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?/g;
const LOADS = /^(?:data-)?hx-(?:get|post)$|^data-(?:[\w-]+-)?(?:url|src|href|remote|endpoint)$/;
/** What follows a fold's button: the end of its `details`, or a block with at most a placeholder. */
const EMPTY_PANEL =
  /^[^>]*>(?:\s*<\/(?:h\d|dt)>)?\s*(?:<\/details|(?:<(?:div|dd|section|p|ul)\b[^>]*>\s*)+(?:[^<]{0,30}\.\.\.\s*|[^<]{0,30}…\s*)?<\/)/i;

/** The pages of a site share most of their controls. */
const readings = new Lru<string, Reading>(2000);

function read(markup: string, flags: number): Reading {
  const [, tag = "", written = "", inner = ""] = /^<([^\s/>]+)((?:"[^"]*"|'[^']*'|[^>])*)>(.*)/s.exec(markup) ?? [];
  const attributes = new Map(
    [...written.matchAll(ATTRIBUTE)].map(([, name, ...values]) => [name!.toLowerCase(), values.join("")]),
  );
  const valuesOf = (...names: string[]): string[] => names.flatMap((name) => attributes.get(name) || []);
  const text = Buffer.from([inner.replace(/<[^>]*>?/g, " "), ...valuesOf("aria-label", "title")].join(" "));
  const icons = [...inner.matchAll(/class=["']([^"']*)/g)].map(([, names]) => names);
  const names = [...valuesOf("id", "class", "rel"), ...icons].join(" ");
  const isTab = valuesOf("role", "data-toggle", "data-bs-toggle").includes("tab");
  const isFold = attributes.has("aria-expanded") || tag.toLowerCase() === "summary";
  const isToggle = valuesOf("aria-haspopup", "aria-pressed").length > 0;
  const [panel] = valuesOf("aria-controls", "data-bs-target", "data-target", "href");
  const isPager = flags & ControlFlag.InNavigation && flags & ControlFlag.FollowsList;
  const control: Control = {
    label: decodedText(text, 0, text.length),
    names,
    role: isToggle ? "toggle" : isTab ? "tab" : isFold ? "fold" : undefined,
    isCurrent: valuesOf("aria-selected", "aria-expanded").includes("true"),
    place: isPager
      ? "pager"
      : flags & ControlFlag.InNavigation && !isTab
        ? "chrome"
        : flags & ControlFlag.InForm
          ? "form"
          : undefined,
    followsList: (flags & ControlFlag.FollowsList) !== 0,
  };
  return {
    purpose: purposeOf(control),
    panel: /^#?([\w.:-]+)$/.exec(panel ?? "")?.[1],
    namesUrl: [...attributes.keys()].some((name) => LOADS.test(name)),
  };
}

function occurrences(bytes: Buffer, text: string): number {
  let count = 0;
  for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text, at + 1)) count++;
  return count;
}

/**
 * Judges a page's controls, each given by the offsets of its start tag and of the end of its name, and its
 * `ControlFlag`s. `mounts` are the ids of the page's empty elements.
 */
export function controlSignOf(
  bytes: Buffer,
  controls: readonly number[],
  mounts: readonly string[],
): ControlSign | undefined {
  let sign: ControlSign | undefined;
  let tabsWithoutPanel = 0;
  let filled: string | undefined;
  for (let at = 0; at < controls.length; at += 3) {
    const [start, nameEnd, flags] = [controls[at]!, controls[at + 1]!, controls[at + 2]!];
    const source = bytes.subarray(start, start + MAX_CONTROL_LENGTH);
    const closing = source.indexOf(`</${source.toString("latin1", 1, nameEnd - start)}`);
    const markup = source.toString("utf8", 0, closing < 0 ? source.indexOf(">") + 1 : closing);
    let reading = readings.get(flags + markup);
    if (!reading) {
      reading = read(markup, flags);
      readings.set(flags + markup, reading);
    }
    const { purpose, panel, namesUrl } = reading;
    if (!purpose || (panel === filled && filled !== undefined)) continue;
    if (namesUrl) return "sure";
    if (purpose.kind !== "tab" && purpose.kind !== "fold") {
      if (purpose.isSure) return "sure";
      sign = "unsure";
    } else if (panel) {
      if (mounts.includes(panel) || !['"', "'", ""].some((quote) => bytes.includes(`id=${quote}${panel}`)))
        return "sure";
      filled = panel;
    } else if (purpose.kind === "tab") tabsWithoutPanel++;
    else if (EMPTY_PANEL.test(source.toString("utf8", Math.max(closing, 0)))) return "sure";
  }
  if (tabsWithoutPanel === 0) return sign;
  // One panel is that of the tab that is selected.
  const panels = occurrences(bytes, "tabpanel");
  return panels > tabsWithoutPanel ? sign : panels > 0 ? "sure" : "unsure";
}
