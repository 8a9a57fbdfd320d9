// A form that shows a record, as an application's pages for editing do, says what it says in its fields' values.
import { escapeText } from "entities/escape";
import { Attribute } from "../html/attributes.js";
import { Tag } from "../html/elements.js";
import { Field } from "../html/layout.js";
import { type Element, findAll, lineage } from "../html/nodes.js";
import type { Tree } from "../html/tree.js";
import { isHidden } from "./visibility.js";

/** Passwords and hidden fields are not among them. */
const SHOWN_TYPES = /^(?:text|number|email|url|tel|date|time|datetime-local|month|week)$/i;
/** The prose that may explain a field. */
const HELP_SIZE = 200;
const CHOICES = /^(?:checkbox|radio)$/i;

const typeOf = (input: Element): string => input.attribute(Attribute.Type) || "text";
const isTypedInto = (field: Element): boolean =>
  field.tag === Tag.Textarea || (field.tag === Tag.Input && SHOWN_TYPES.test(typeOf(field)));

/** Those that can be seen, though a `select` and a `textarea` have been dropped as no text. */
function fieldsOf(form: Element): Element[] {
  const fields: Element[] = [];
  const collect = (parent: Element): void => {
    for (const child of parent.children) {
      if (typeof child === "string") continue;
      if (
        child.name === "select" || child.tag === Tag.Textarea
          ? !isHidden(child)
          : child.tag === Tag.Input && !child.dropped
      )
        fields.push(child);
      else if (!child.dropped) collect(child);
    }
  };
  collect(form);
  return fields;
}

function shownBy(field: Element): string {
  if (field.tag === Tag.Textarea) return field.onlyText?.trim() ?? "";
  if (isTypedInto(field)) return field.attributes.value?.trim() ?? "";
  if (field.tag === Tag.Input) return CHOICES.test(typeOf(field)) ? ("checked" in field.attributes ? "☑" : "☐") : "";
  return findAll(field, ({ tag, attributes }) => tag === Tag.Option && "selected" in attributes)
    .map((option) => option.onlyText?.trim())
    .join(", ");
}

function isFilled(form: Element): boolean {
  const { root } = form.tree;
  if (form.size === 0 || lineage(form).some(({ dropped }) => dropped)) return false;
  const values = fieldsOf(form).filter(isTypedInto).map(shownBy);
  const filled = values.filter((value) => value !== "");
  if (new Set(filled).size < 2 || 3 * filled.length < values.length) return false;
  // Some sites put a form around a whole thread or page.
  const isFields = form.prose < HELP_SIZE * values.length + filled.join("").length;
  return isFields && root.prose - form.prose < HELP_SIZE + form.size + filled.join("").length;
}

/** The forms of a measured tree that are filled in, and have little prose beside them. */
export function findFilledForms(tree: Tree): Element[] {
  return tree.having({ tags: [Tag.Form] }).filter(isFilled);
}

/** The page's source with each field's value written as text before the field. */
export function withValuesAsText(source: Buffer, forms: Element[]): Buffer {
  const parts: Buffer[] = [];
  let copied = 0;
  for (const field of forms.flatMap(fieldsOf)) {
    const start = field.tree.words[field.at + Field.Source]!;
    if (start < copied) continue;
    const text = escapeText(shownBy(field)).replaceAll("\n", "<br>");
    parts.push(source.subarray(copied, start), Buffer.from(` ${text} `));
    copied = start;
  }
  return Buffer.concat([...parts, source.subarray(copied)]);
}
