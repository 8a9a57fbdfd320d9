import { type Element, lineage, names } from "../../../content/html/nodes.js";
import { encodingOfLabel } from "../../../content/text/encodings.js";
import { actionWord } from "../../../url/shapes.js";
import type { Form, ImageMap } from "../model.js";
import { actionOfLabel, objectionTo } from "./actions.js";
import { fieldsOf, isDisabled, isSubmit, suggestionsOf } from "./fields.js";
import { type Markup, textOf, wordsOf } from "./markup.js";

export interface FoundForm {
  subject: Form | ImageMap;
  /** Why it must not be submitted. */
  objection: string | undefined;
}

const CONTROLS = names("input select textarea button");
const MAX_FORMS = 50;
const MAX_CONTROLS = 1000;
/** A form is kept in its host's record, so its longest lists are halved until it is this small. */
const MAX_CHARACTERS = 24_000;
const FIRST_WORDS = 100;
const MAX_SUGGESTION_LENGTH = 60;

/** Browsers ignore a form's tag inside another form. */
const formAround = (element: Element): Element | undefined => lineage(element).findLast(({ name }) => name === "form");

function controlsByForm({ elements }: Markup): Map<Element, Element[]> {
  const forms = elements.filter((each) => each.name === "form" && formAround(each) === each).slice(0, MAX_FORMS);
  const owned = new Map(forms.map((form) => [form, [] as Element[]]));
  for (const control of elements.filter(({ name }) => CONTROLS.has(name))) {
    const { form: id } = control.attributes;
    const owner = id === undefined ? formAround(control) : forms.find(({ attributes }) => attributes.id === id);
    if (owner) owned.get(owner)?.push(control);
  }
  return owned;
}

function charsetOf(form: Element, page: string): string {
  const labels = form.attributes["accept-charset"]?.split(/[\s,]+/);
  const charset = labels?.map((label) => encodingOfLabel(label)).find(Boolean) ?? page;
  return /^utf-16|^replacement$/.test(charset) ? "utf-8" : charset;
}

function shrink({ fields }: Form): boolean {
  while (JSON.stringify(fields).length > MAX_CHARACTERS) {
    const [longest] = fields.map(({ options = [] }) => options).sort((a, b) => b.length - a.length);
    if (longest!.length < 16) return false;
    longest!.length >>= 1;
  }
  return true;
}

function readForm(page: Markup, form: Element, controls: Element[], words: () => string[]): FoundForm | undefined {
  const methodOf = (button: Element | undefined): string | undefined =>
    /^(?:post|dialog)$/.exec((button?.attributes.formmethod ?? form.attributes.method ?? "").toLowerCase())?.[0];
  const buttons = controls.filter((control) => isSubmit(control) && !isDisabled(control));
  const submitter = buttons.find((button) => !methodOf(button)) ?? buttons[0];
  const written = (submitter?.attributes.formaction ?? form.attributes.action ?? "").trim();
  const target = written ? page.resolve(written) : page.url;
  if (!target || controls.length > MAX_CONTROLS) return undefined;
  const charset = charsetOf(form, page.charset);
  const fields = fieldsOf(controls, submitter, charset);
  const subject: Form = { kind: "form", action: target.split("?")[0]!, charset, fields, words: [] };
  const method = methodOf(submitter);
  const objection = method
    ? `its method is ${method}`
    : (objectionTo(target, controls, submitter, fields) ?? (shrink(subject) ? undefined : "its fields are too large"));
  // Without a field, and without an address of its own, it is there for a script.
  if (!objection && fields.length === 0 && (!written || written.startsWith("#"))) return undefined;
  if (!objection && fields.some(({ kind }) => kind === "box")) {
    const suggested = suggestionsOf(controls, page.elements).filter(
      ({ length }) => length > 0 && length <= MAX_SUGGESTION_LENGTH,
    );
    subject.words = [...new Set([...suggested.slice(0, FIRST_WORDS), ...words()])];
  }
  return { subject, objection };
}

function readMap(page: Markup, image: Element): FoundForm | undefined {
  const link = lineage(image).find(({ name, attributes }) => name === "a" && "href" in attributes);
  const action = link && page.resolve(link.attributes.href!);
  if (!action) return undefined;
  const [width, height] = [image.attributes.width, image.attributes.height].map(
    (size) => Number(/^\s*(\d{1,5})(?:px)?\s*$/.exec(size ?? "")?.[1]) || undefined,
  );
  const word = actionWord(action) ?? actionOfLabel(image);
  return { subject: { kind: "map", action, width, height }, objection: word && `it looks like an action ("${word}")` };
}

/** A page's forms and server-side image maps. */
export function formsOf(page: Markup): FoundForm[] {
  let words: string[] | undefined;
  const pageWords = (): string[] => (words ??= wordsOf(textOf(page.root), FIRST_WORDS));
  const images = page.elements.filter(({ name, attributes }) => name === "img" && "ismap" in attributes);
  return [
    ...[...controlsByForm(page)].map(([form, controls]) => readForm(page, form, controls, pageWords)),
    ...images.slice(0, MAX_FORMS).map((image) => readMap(page, image)),
  ].filter((found) => found !== undefined);
}
