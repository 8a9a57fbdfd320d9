import { type Element, lineage } from "../../../content/html/nodes.js";
import type { Field } from "../model.js";
import { ownText } from "./markup.js";

const ANY = /^\W*(?:(?:any|all|alle|tous|toutes|todos|todas)\b.*|(?:please )?(?:select|choose)\b.*|both|either)?\W*$/i;
const NOT_TYPED_INTO = /^(?:hidden|number|range|color|date|datetime-local|month|week|time|url|email|tel)$/;
const MAX_NUMBERS = 200;
/** So many buttons of one name are a choice, such as of a first message. Two are "Search" and "Reset". */
const MIN_BUTTONS = 3;

/** An input's type, or for other controls the nearest to one. */
export function typeOf({ name, attributes }: Element): string {
  const type = attributes.type?.toLowerCase();
  if (name === "button") return type === "reset" || type === "button" ? type : "submit";
  return name === "input" ? (type ?? "text") : name;
}

export function isSubmit(control: Element): boolean {
  return /^(?:submit|image)$/.test(typeOf(control));
}

/** The buttons that a form may be sent with: the submitter, or all of its name if they make a choice. */
export function submittersOf(controls: readonly Element[], submitter: Element | undefined): Element[] {
  const isPeer = (control: Element): boolean =>
    typeOf(control) === "submit" &&
    !isDisabled(control) &&
    ["name", "formaction", "formmethod"].every((key) => control.attributes[key] === submitter!.attributes[key]);
  const peers = submitter?.attributes.name ? controls.filter(isPeer) : [];
  return peers.length >= MIN_BUTTONS ? peers : submitter ? [submitter] : [];
}

/** A disabled fieldset spares what is in its first legend. */
export function isDisabled(control: Element): boolean {
  return lineage(control).some((element, at, line) => {
    if (!("disabled" in element.attributes)) return false;
    if (at === 0 || element.name === "optgroup") return true;
    const legend = element.children.find((child) => typeof child === "object" && child.name === "legend");
    return element.name === "fieldset" && line[at - 1] !== legend;
  });
}

function optionsOf(element: Element): Element[] {
  return element.children.flatMap((child) =>
    typeof child === "string" ? [] : [...(child.name === "option" ? [child] : []), ...optionsOf(child)],
  );
}

interface Setting {
  value: string;
  label: string;
  isDefault: boolean;
}

function choiceOf(name: string, settings: Setting[], isMultiple: boolean): Field {
  const defaults = settings.filter(({ isDefault }) => isDefault).slice(isMultiple ? 0 : -1);
  const any = settings.find(({ value, label }) => value === "" || /^(?:any|all|\*)$/i.test(value) || ANY.test(label));
  const values = (any ? [any] : defaults).map(({ value }) => value);
  const options = [...new Set(settings.map(({ value }) => value))].filter(
    (value) => values.length !== 1 || value !== values[0],
  );
  if (isMultiple && options.length === 0) return { name, kind: "choice", values, options: [null], neutral: false };
  const neutral = any !== undefined || values.length === 0 || values.length === settings.length;
  return options.length > 0 ? { name, kind: "choice", values, options, neutral } : { name, kind: "fixed", values };
}

function selectOf(name: string, select: Element): Field {
  const isMultiple = "multiple" in select.attributes;
  const options = optionsOf(select);
  const settings = options
    .filter((option) => !isDisabled(option))
    .map((option) => {
      const label = ownText(option)
        .replace(/[\t\n\f\r ]+/g, " ")
        .replace(/^ | $/g, "");
      const value = option.attributes.value ?? label;
      return { value, label: label || value, isDefault: "selected" in option.attributes };
    });
  const showsOne = !isMultiple && !(Number(select.attributes.size) > 1);
  if (showsOne && settings[0] && !options.some(({ attributes }) => "selected" in attributes))
    settings[0].isDefault = true;
  return choiceOf(name, settings, isMultiple);
}

/** All that a number or a slider can be set to, if it has bounds and they are near each other. */
function numbersOf(control: Element): string[] {
  const { min, max, step = "1", readonly } = control.attributes;
  const count = Math.floor((Number(max) - Number(min)) / Number(step)) + 1;
  if (!/^(?:number|range)$/.test(typeOf(control)) || readonly !== undefined || !(count > 1 && count <= MAX_NUMBERS))
    return [];
  return Array.from({ length: count }, (_, index) => String(Number((Number(min) + index * Number(step)).toFixed(6))));
}

/** What the `datalist`s of a form's boxes suggest. */
export function suggestionsOf(controls: readonly Element[], elements: readonly Element[]): string[] {
  const ids = new Set(controls.flatMap(({ attributes }) => attributes.list ?? []));
  const lists = elements.filter(({ name, attributes }) => name === "datalist" && ids.has(attributes.id!));
  return lists.flatMap(optionsOf).map((option) => option.attributes.value ?? ownText(option).trim());
}

function defaultOf(control: Element, charset: string): string {
  const { name, value, min = "0", max = "100" } = control.attributes;
  const type = typeOf(control);
  if (type === "hidden") return name!.toLowerCase() === "_charset_" ? charset.replace(/^utf/, "UTF") : (value ?? "");
  if (type === "range") return value ?? String(Math.round((Number(min) + Number(max)) / 2));
  return value?.replace(/[\r\n]/g, "") ?? (type === "color" ? "#000000" : "");
}

/** What a form's controls send, in their order (HTML § 4.10.21.4, "constructing the entry list"). */
export function fieldsOf(controls: readonly Element[], submitter: Element | undefined, charset: string): Field[] {
  const enabled = controls.filter((control) => !isDisabled(control));
  const groups = new Set<string>();
  return enabled.flatMap((control): Field | Field[] => {
    const { name = "", value = "", dirname } = control.attributes;
    const type = typeOf(control);
    const fixed = (key: string, sent: string): Field => ({ name: key, kind: "fixed", values: [sent] });
    if (control === submitter && type === "image")
      return ["x", "y"].map((to) => fixed(name ? `${name}.${to}` : to, "0"));
    if (!name || type === "reset" || type === "button") return [];
    const choiceAmong = (values: string[], chosen: string): Field =>
      choiceOf(
        name,
        values.map((each) => ({ value: each, label: "x", isDefault: each === chosen })),
        false,
      );
    if (isSubmit(control)) {
      const buttons = control === submitter ? submittersOf(controls, submitter) : [];
      if (buttons.length > 1)
        return choiceAmong(
          buttons.map(({ attributes }) => attributes.value ?? ""),
          value,
        );
      const isUnlabelled = control.name === "input" && !("value" in control.attributes);
      return control === submitter ? fixed(name, isUnlabelled ? "Submit" : value) : [];
    }
    if (type === "select") return selectOf(name, control);
    if (type === "radio" || type === "checkbox") {
      if (groups.has(`${type} ${name}`)) return [];
      groups.add(`${type} ${name}`);
      const settings = enabled
        .filter((other) => other.attributes.name === name && typeOf(other) === type)
        .map(({ attributes: { value = "on", checked } }) => ({ value, label: "x", isDefault: checked !== undefined }));
      return choiceOf(name, settings, type === "checkbox");
    }
    const [numbers, given] = [numbersOf(control), defaultOf(control, charset)];
    if (numbers.length > 0) return choiceAmong([given, ...numbers], given);
    const kind = NOT_TYPED_INTO.test(type) || "readonly" in control.attributes ? "fixed" : "box";
    return [{ name, kind, values: [given] }, ...(dirname ? [fixed(dirname, "ltr")] : [])];
  });
}
