// Tabs stand in a bar, away from their panels. Each panel is given the name of its tab, and the bar is dropped.
import { Attribute } from "../../html/attributes.js";
import { Tag } from "../../html/elements.js";
import { type Element, names } from "../../html/nodes.js";
import { perName } from "../../html/per-value.js";
import type { Tree } from "../../html/tree.js";
import { oneLine } from "../characters.js";
import { elementBefore, isCounting, partsOf, peek, seek } from "../peek.js";

export const BAR_CLASS =
  /(?:^|[\s_-])(?:tabs?|tab(?:s|bed)?[-_]{0,2}(?:list|labels|nav|buttons|bar|header|titles)|nav-pills)(?:\s|$)/i;
export const PANEL_CLASS = /(?:^|[\s_-])tab(?:s|bed)?[-_]{0,2}(?:pane|panel|block|content)(?:\s|$)/i;

const LABEL_SIZE = 120;
const MAX_BARS = 5000;
const MAX_TABS = 50;
/** The search for the tabs of a bar, or for its panels, asks so many nodes. */
const REACH = 400;
const CONTROLS = names("a button label li");

const namesPanel = perName((classes) => PANEL_CLASS.test(classes));
const namesBar = perName((classes) => BAR_CLASS.test(classes));
const isBar = (element: Element): boolean =>
  element.role === "tablist" ||
  (namesBar(element, Attribute.Class) === true && !partsOf(element, MAX_TABS)?.some(isNamedPanel));
const isNamedPanel = (element: Element): boolean =>
  element.role === "tabpanel" || namesPanel(element, Attribute.Class) === true;

/** The box around all panels often has a panel's name. */
function unwrapped(panels: Element[]): Element[] {
  return panels.flatMap((panel) => {
    const inner = panel.role === "tabpanel" ? [] : (partsOf(panel, MAX_TABS)?.filter(isNamedPanel) ?? []);
    return inner.length > 0 ? inner : [panel];
  });
}

function show(panel: Element, label: string): void {
  if (label === "" || panel.gloss?.label) return;
  // For narrow screens, each panel may have its tab once more, just before it.
  const before = elementBefore(panel);
  const twin =
    before && !before.gloss && !isNamedPanel(before) && peek(before, LABEL_SIZE) === label ? before : undefined;
  const repeats = seek(panel, (part) => part.isHeading, 12).some((heading) => peek(heading, LABEL_SIZE) === label);
  if (!repeats && (!twin?.isHeading || twin.dropped || isTab(twin))) panel.annotate({ label });
  if (twin && !twin.isHeading) twin.dropped = true;
  if (panel.isPreformatted) panel.dropped = false;
  else panel.recast(Tag.Div);
}

function targetOf(tab: Element): string | undefined {
  for (const { attributes } of [tab, ...seek(tab, ({ name }) => name === "a" || name === "button", 4)]) {
    const link = attributes["data-bs-target"] ?? attributes["data-target"] ?? attributes.href;
    const id = attributes["aria-controls"] ?? (link?.startsWith("#") ? link.slice(1) : attributes["data-tab"]);
    if (id) return id;
  }
  return undefined;
}

const isTab = ({ name, role }: Element): boolean => role === "tab" || name === "label" || name === "button";
const isSelected = (tab: Element): boolean =>
  /(?:^|[\s_-])(?:active|selected)(?:$|[\s_-])/.test(tab.className ?? "") || tab.attributes["aria-selected"] === "true";

export class Tabs {
  #barsLeft = MAX_BARS;
  #ids: Map<string | undefined, Element> | undefined;

  constructor(private readonly tree: Tree) {}

  readBar(bar: Element): void {
    if (bar.dropped || this.#barsLeft-- <= 0 || seek(bar, isNamedPanel, REACH).length > 0) return;
    const marked = seek(bar, ({ role }) => role === "tab", REACH);
    const tabs = marked.length > 0 ? marked : seek(bar, ({ name }) => CONTROLS.has(name), REACH);
    const labels = tabs.map((tab) => peek(tab, LABEL_SIZE));
    // Numbers are the dots of a carousel.
    if (tabs.length === 0 || labels.includes(undefined) || (labels[0] === "1" && isCounting(labels.join(" ")))) return;
    const following = panelsAfter(bar, tabs);
    const panels = following?.includes(undefined) ? following : (this.#targets(tabs, bar) ?? following);
    if (!panels) return;
    for (const [index, tab] of tabs.entries()) {
      const id = tab.attribute(Attribute.Id);
      const panel = (id && panels.find((each) => each?.attributes["aria-labelledby"] === id)) || panels[index];
      if (panel) show(panel, labels[index]!);
      tab.dropped = true;
    }
  }

  /** For a panel with no bar: it names its tab, or that stands just before it, or its name is in an attribute. */
  readPanel(panel: Element): void {
    if (panel.gloss?.label) return;
    const { attributes } = panel;
    const named = attributes["aria-labelledby"];
    const tab = [named ? this.#byId(named) : undefined, elementBefore(panel)].find(
      (each) => each && each.end <= panel.at && isTab(each) && !each.parent!.isHeading,
    );
    const label = tab ? peek(tab, LABEL_SIZE) : (attributes["data-title"] ?? attributes["data-label"]);
    if (!label) return;
    show(panel, oneLine(label));
    if (tab) tab.dropped = true;
  }

  #byId(id: string): Element | undefined {
    this.#ids ??= new Map(
      this.tree
        .having({ attributes: [Attribute.Id] })
        .reverse()
        .map((at) => [at.attribute(Attribute.Id), at]),
    );
    return this.#ids.get(id);
  }

  /** The panels that the tabs name. Pages repeat their ids, so a name counts only if it leads to a place after the bar. */
  #targets(tabs: Element[], bar: Element): Element[] | undefined {
    const ids = new Set<string>();
    for (const tab of tabs) {
      const id = targetOf(tab);
      if (id === undefined || ids.has(id)) return undefined;
      ids.add(id);
    }
    const panels = [...ids].map((id) => this.#byId(id));
    const isPanel = (panel: Element | undefined): panel is Element =>
      !!panel && panel.at >= bar.end && (isNamedPanel(panel) || /^(?:div|section|article)$/.test(panel.name));
    return panels.every(isPanel) ? panels : undefined;
  }
}

/** The panels that follow a bar, by their order. Some pages have only that of the selected tab. */
function panelsAfter(bar: Element, tabs: Element[]): (Element | undefined)[] | undefined {
  let box = bar;
  for (let depth = 0; depth < 4 && box.parent; depth++, box = box.parent) {
    const found = seek(box.parent, (part) => isNamedPanel(part) || isBar(part), REACH, box.end);
    const next = found.findIndex((part) => !isNamedPanel(part));
    const panels = unwrapped(next < 0 ? found : found.slice(0, next));
    if (panels.length === tabs.length) return panels;
    const selected = panels.length === 1 ? tabs.find(isSelected) : undefined;
    if (selected) return tabs.map((tab) => (tab === selected ? panels[0] : undefined));
    if (panels.length > 0) return undefined;
    if (next >= 0) break;
  }
  // Links with no named panels are a menu.
  if (tabs.length < 2 || !tabs.every(isTab)) return undefined;
  const after = partsOf(bar.parent!, MAX_TABS)?.filter((part) => part.at > bar.at && !part.isNotText) ?? [];
  const boxes = after.length === 1 ? partsOf(after[0]!, MAX_TABS) : after;
  return boxes?.length === tabs.length && boxes.every(({ name }) => /^(?:div|section|pre|figure)$/.test(name))
    ? boxes
    : undefined;
}
