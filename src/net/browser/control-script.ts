// The part of the observer that describes a page's controls and presses them. It judges none.

import { CONSENT, MORE } from "../../content/html/control-words.js";
import type { Control } from "../../content/html/controls.js";

export interface PageControl extends Control {
  /** Names the element for as long as the page lasts. */
  id: number;
  isDisabled: boolean;
}

export interface ConsentDialog {
  /** It covers the page, or keeps it from scrolling or showing. */
  blocks: boolean;
  buttons: PageControl[];
}

/** The source of a function, which is given the observer's helpers and returns more of its methods. */
export const CONTROLS: string = String.raw`(nodesOf, isPlaceholder) => {
  const BUTTON = "button, summary, a, input[type=button], input[type=submit], [role=button], [role=tab], [aria-expanded], [onclick], [hx-get], [data-hx-get]";
  const CHROME = "nav, header, footer, aside, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=dialog], [role=alertdialog], [role=menu], [role=menubar], [role=toolbar], [role=search]";
  const TOGGLE = "[aria-pressed], [aria-checked], [aria-haspopup]:not([aria-haspopup=false]), [role=combobox], [data-confirm], [data-turbo-confirm], [hx-confirm], [data-method], [data-turbo-method], [type=reset], [download]";
  const CURRENT = /(^|[\s-])(active|current|selected)(\s|$)/;
  const MAX_CONTROLS = 1000;

  const elements = [], ids = new WeakMap();
  const idOf = (element) => ids.get(element) ?? (ids.set(element, elements.length), elements.push(element) - 1);
  // A form's fields hide its own properties.
  const call = (name) => (element, ...given) => Element.prototype[name].call(element, ...given);
  const [attribute, matches, closest, within, inside] = ["getAttribute", "matches", "closest", "querySelector", "querySelectorAll"].map(call);
  const parentOf = Object.getOwnPropertyDescriptor(Node.prototype, "parentElement").get;
  const above = (element, count) => {
    const all = [];
    for (let each = element; all.length < count && (each = parentOf.call(each)) && each !== document.body; ) all.push(each);
    return all;
  };
  const allElements = () => [...nodesOf(document)].filter((node) => node instanceof Element);
  const shows = (element) => call("checkVisibility")(element, { visibilityProperty: true });
  // The controls of one page have most of their surroundings in common. An answer holds until the page's scripts run again.
  const once = (answer) => {
    const known = new Map();
    return (element, ...rest) => {
      if (known.size === 0) queueMicrotask(() => known.clear());
      return known.get(element) ?? known.set(element, answer(element, ...rest)).get(element);
    };
  };
  const textOf = once((element) => element.textContent.replace(/\s+/g, " ").trim());
  const namesOf = (element) => (attribute(element, "id") ?? "") + " " + (attribute(element, "class") ?? "");
  const shapeOf = (element) => element.localName + " " + (attribute(element, "class") ?? "").split(" ")[0].replace(/\d+|odd|even/g, "");
  const leadsAway = (element) => matches(element, "a[href]") && !/^\s*(#(?![/!].)|javascript:|$)/i.test(attribute(element, "href"));

  const hasRows = (children) => {
    const counts = new Map();
    return children.some((child) => {
      const isRow = !matches(child, "button, script, style, option") && (textOf(child).length > 3 || within(child, "img"));
      return isRow && counts.set(shapeOf(child), (counts.get(shapeOf(child)) ?? 0) + 1).get(shapeOf(child)) >= 3;
    });
  };
  const holdsRows = (element, depth) => hasRows([...element.children]) ||
    (depth < 3 && [...element.children].slice(-2).some((child) => holdsRows(child, depth + 1)));
  const isList = once((element) => holdsRows(element, 0));
  /** The element that holds the rows right before a control, or before the bar that it stands in. */
  const listBefore = (control) => {
    for (const element of [control, ...above(control, 4)]) {
      if (element !== control && textOf(element).length > 120) return;
      const before = [];
      for (let each = element, left = 12; left-- > 0 && before.length < 4 && (each = each.previousElementSibling); )
        if (shows(each) && (before.length > 0 || textOf(each).length > 40 || isList(each))) before.push(each);
      if (before[0] && !matches(before[0], CHROME) && isList(before[0])) return before[0];
      if (hasRows(before)) return parentOf.call(element);
    }
  };

  const panelOf = (control, role) => {
    if (control.localName === "summary") return parentOf.call(control);
    const named = ["aria-controls", "data-bs-target", "data-target", "hx-target", "href"].map((name) => attribute(control, name)).find((value) => value && value !== "#");
    if (named) return control.getRootNode().getElementById(named.replace(/^#/, ""));
    return role === "fold" ? (control.nextElementSibling ?? parentOf.call(control)?.nextElementSibling) : null;
  };
  // A tab whose panel shows while it is not selected shares that panel with the others.
  const isFilled = (control, role) => {
    const panel = panelOf(control, role);
    if (!panel || (role !== "fold" && shows(panel) && panel.clientHeight > 0)) return false;
    return [...nodesOf(panel)].some((node) => node instanceof Text && node.data.trim() !== "" && !control.contains(node) &&
      !/^(script|style)$/.test(node.parentNode.localName) && !isPlaceholder(node));
  };

  const roleOf = (control) => {
    if (matches(control, TOGGLE)) return "toggle";
    if (control.form && /^(submit|image)$/.test(control.type)) return "submit";
    if (matches(control, "[role=tab], [data-toggle=tab], [data-bs-toggle=tab]")) return "tab";
    return matches(control, "summary, [aria-expanded]") ? "fold" : undefined;
  };
  const placeOf = (control, role) => {
    const around = above(control, 4).map((each) => namesOf(each) + " " + attribute(each, "aria-label")).join(" ");
    if (/carousel|slider|slideshow|swiper|slick|calendar|datepicker|rating|wizard|stepper/i.test(around)) return "chrome";
    if (/pagina|pager|paging/i.test(around + namesOf(control))) return "pager";
    const chrome = closest(control, CHROME);
    const isOwn = chrome && !matches(chrome, "dialog, [role]:not([role=navigation])") && closest(chrome, "main, article, section, [role=main]");
    if (chrome?.localName === "nav" && role !== "fold" && listBefore(control)) return "pager";
    if (chrome && !(chrome.localName === "nav" ? role === "tab" : isOwn)) return "chrome";
    return closest(control, "form") ? "form" : undefined;
  };

  const describe = (control) => {
    const role = roleOf(control), parent = parentOf.call(control) ?? control;
    const icons = [...inside(control, "*")].slice(0, 8);
    const labels = [control, ...icons].flatMap((each) => ["aria-label", "title", "alt"].map((name) => attribute(each, name)));
    const data = call("getAttributeNames")(control).filter((name) => /^(data|hx)-/.test(name));
    const values = ["rel", "name", "data-action", "data-testid", "data-role"].map((name) => attribute(control, name));
    const item = parent.localName === "li" ? parent : control;
    const hasCurrent = () => [...(parentOf.call(item)?.children ?? [])].some((each) => each.localName === item.localName &&
      CURRENT.test(namesOf(each) + " " + (each.firstElementChild ? namesOf(each.firstElementChild) : "")));
    const group = /(^|[\s_-])tabs($|[\s_-])/i.test(above(control, 2).map(namesOf).join(" ")) && hasCurrent() ? "tab" : "";
    const marks = attribute(control, "class") + " " + attribute(item, "class");
    return {
      id: idOf(control),
      label: [...new Set([textOf(control), control instanceof HTMLInputElement && control.value, ...labels])].filter(Boolean).join(" ").slice(0, 200),
      names: [namesOf(control), ...icons.map((icon) => namesOf(icon) + " " + (attribute(icon, "href") ?? "")), ...data, ...values, group].join(" ").slice(0, 1000),
      role,
      isCurrent: matches(control, "[aria-selected=true], [aria-expanded=true], [aria-current]:not([aria-current=false]), details[open] > summary") || CURRENT.test(marks),
      isDisabled: matches(control, ":disabled, [aria-disabled=true]") || /(^|[\s-])disabled(\s|$)/.test(marks),
    };
  };

  // Some pages make a button of any element, and tell only by its name or its words.
  const actsAsButton = (element) => {
    if (!/^(div|span|li|i|p|h[2-5])$/.test(element.localName) || element.childElementCount > 2) return false;
    const parent = parentOf.call(element);
    const isNamed = /more|next|(^|[\s_-])(tab|accordion)($|[\s_-])/i.test(namesOf(element)) || (parent && /pagina|pager|tabs($|\s)/i.test(namesOf(parent)));
    const isWorded = () => element.childElementCount === 0 && element.textContent.length < 40 &&
      ${MORE.pattern}.test(textOf(element).toLowerCase()) && getComputedStyle(element).cursor === "pointer";
    return (isNamed || isWorded()) && textOf(element).length <= 60 && !closest(element, BUTTON) && !within(element, BUTTON);
  };
  const isButton = (element) => matches(element, BUTTON) && !leadsAway(element) && !(element instanceof HTMLFormElement);
  const jumps = (element) => matches(element, "a[href^='#']:not([role], [aria-expanded], [data-toggle], [data-bs-toggle])") && panelOf(element)?.checkVisibility();

  const controls = () => {
    const found = allElements().filter((each) => (isButton(each) ? !jumps(each) : actsAsButton(each)) && shows(each));
    return found.slice(-MAX_CONTROLS).map((control) => {
      const facts = describe(control), place = placeOf(control, facts.role);
      if (place === "chrome") return { ...facts, place };
      return { ...facts, place, isFilled: isFilled(control, facts.role), followsList: listBefore(control) !== undefined };
    });
  };

  const consent = () => {
    const isLayer = (element) => matches(element, "dialog, [role=dialog], [role=alertdialog]") || getComputedStyle(element).position === "fixed";
    const asks = (element) => {
      const text = element.innerText ?? "";
      return text.length < 5000 && ${CONSENT}.test(text) && !within(element, "input:is([type=text], [type=email], [type=password], :not([type])), textarea");
    };
    const buttons = allElements().filter((each) => isButton(each) && shows(each)).slice(-MAX_CONTROLS);
    const layers = new Set(buttons.flatMap((button) => above(button, 12)));
    const dialog = window === top ? [...layers].find((each) => isLayer(each) && asks(each)) : document.body && asks(document.body) && document.body;
    if (!dialog) return;
    const middle = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    const isCovered = middle && [middle, ...above(middle, 12)].some(isLayer);
    const isLocked = [document.documentElement, document.body].some((each) => getComputedStyle(each).overflowY === "hidden");
    const isBare = document.body.innerText.length - dialog.innerText.length < 200;
    const blocks = window === top ? isCovered || isLocked || isBare || matches(dialog, ":modal") : innerWidth * innerHeight > 1e6;
    const own = buttons.filter((button) => dialog.contains(button)).map(describe);
    return { blocks: Boolean(blocks), buttons: own.filter(({ isDisabled }) => !isDisabled) };
  };

  const matching = (selector) => allElements().filter((each) => matches(each, selector)).slice(0, MAX_CONTROLS).map((each) => ({ ...describe(each), shows: shows(each) }));

  // The events go to the element itself. A press at its coordinates would hit whatever lies over it.
  let list, listText;
  const press = (id) => {
    let target = elements[id];
    list = listBefore(target);
    listText = list?.textContent;
    while (!matches(target, BUTTON) && target.childElementCount === 1 && !matches(target.firstElementChild, "a[href]")) target = target.firstElementChild;
    dispatchEvent(new Event("dragline-press"));
    const init = { bubbles: true, cancelable: true, composed: true, view: window, detail: 1, isPrimary: true, pointerType: "mouse" };
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"])
      target.dispatchEvent(new (type.startsWith("mouse") ? MouseEvent : PointerEvent)(type, init));
  };
  const hasListChanged = () => list !== undefined && (!list.isConnected || list.textContent !== listText);

  return { controls, consent, matching, press, hasListChanged };
}`;
