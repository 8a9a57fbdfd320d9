// A field for each option of the server's table, and the way between its text and its value.
import type { ComponentChildren, VNode } from "preact";
import type { OptionInfo } from "../../../server/api/catalog-schemas.js";
import type { OptionValue } from "../../../server/api/schemas.js";
import { CHOICES, useFormWords, useOptions } from "../../options.js";
import { Badge } from "../../parts/feedback.js";
import { Field, itemsOf, Select, type Ties, VERBATIM } from "../../parts/fields.js";
import { Icon } from "../../parts/icons.js";
import { type Draft, FieldError } from "./draft.js";

/** They are always in view, in this order. */
const COMMON = ["scope", "maxPages", "depth", "include", "exclude", "topic", "assets", "external"];
/** The table has them under “What to crawl”, which is long enough without them. */
const BROWSER = ["render", "reveal", "click", "waitFor", "screenshots"];

/** By what an option takes. */
const HOW_TO_WRITE: Record<string, string> = {
  glob: "Such as /blog/*, where * matches anything",
  css: "As a CSS selector",
  ms: "In milliseconds, or such as 2s",
  seconds: "In seconds, or such as 2m",
};

const SIZE_UNITS = ["", "kB", "MB", "GB", "TB"];

function textOf(value: OptionValue | undefined, { takes }: OptionInfo): string {
  if (takes !== "size" || typeof value !== "number") return [value ?? []].flat().join("\n");
  const power = SIZE_UNITS.findLastIndex((_, at) => value % 1000 ** at === 0);
  return `${value / 1000 ** power}${SIZE_UNITS[power]}`;
}

/** A field that is typed into is empty while its option has its default. */
export function optionValues(
  table: OptionInfo[],
  options: Partial<Record<string, OptionValue>>,
): Record<string, string> {
  const pairs = table.map((option) => {
    const [text, usual] = [options[option.name] ?? option.default, option.default].map((value) =>
      textOf(value, option),
    );
    if (option.kind === "switch") return [option.name, text || "false"];
    return [option.name, text === usual && option.kind !== "choice" ? "" : text];
  });
  return Object.fromEntries(pairs);
}

function valueIn(text: string, { name, kind, takes }: OptionInfo): OptionValue | null {
  if (text === "") return null;
  if (kind === "switch") return text === "true";
  if (kind === "list") return itemsOf(text, takes !== "css");
  if (kind !== "count") return text;
  const digits = /^\d{1,3}([,\s]\d{3})+$/.test(text) ? text.replace(/\D/g, "") : text;
  if (/^\d{1,15}$/.test(digits)) return Number(digits);
  throw new FieldError(name, `\`${name}\` must be a whole number, not "${text}".`);
}

/** Only what differs from `before`, so that the rest goes on following its default. */
export function optionChanges(
  table: OptionInfo[],
  { values }: Draft,
  before: Record<string, string>,
): Record<string, OptionValue | null> {
  const changed = table.filter(({ name }) => values[name]!.trim() !== before[name]);
  return Object.fromEntries(changed.map((option) => [option.name, valueIn(values[option.name]!.trim(), option)]));
}

/** The help is the command's, where the default and the choices have no other place. */
function hintOf({ name, label, help, kind, takes = "", default: usual, stored }: OptionInfo): string {
  const plain = help.replace(/ \(default: [^)]*\)/, "");
  const repeatsLabel = plain.toLowerCase().includes(label.toLowerCase().replace("addresses", "urls"));
  const about = CHOICES[name] || repeatsLabel ? undefined : usual === true ? `When off: ${plain}` : plain;
  const parts = [about, HOW_TO_WRITE[takes], kind === "list" && "One to a line", !stored && "For the next run only"];
  return parts.flatMap((part) => (part ? part[0]!.toUpperCase() + part.slice(1) : [])).join(". ");
}

function placeholderOf(option: OptionInfo): string {
  if (option.kind !== "count" && option.kind !== "amount") return "";
  const usually = /\(default: ([^;)]*)/.exec(option.help)?.[1];
  return textOf(option.default, option) || (usually ? `Usually ${usually}` : "No limit");
}

function OptionField({ option, draft, isFixed }: { option: OptionInfo; draft: Draft; isFixed: boolean }): VNode {
  const { name, label, kind, choices = [] } = option;
  const inFormWords = useFormWords();
  const control = (ties: Ties): VNode => {
    const shared = { ...ties, disabled: isFixed };
    if (kind === "switch") {
      const checked = draft.values[name] === "true";
      return (
        <input
          {...shared}
          name={name}
          type="checkbox"
          checked={checked}
          onChange={() => draft.set(name, `${!checked}`)}
        />
      );
    }
    const bound = { ...shared, ...draft.bind(name) };
    if (kind === "choice")
      return (
        <Select {...bound} of={Object.fromEntries(choices.map((each) => [each, CHOICES[name]?.[each] ?? each]))} />
      );
    if (kind === "list") return <textarea {...bound} {...VERBATIM} rows={1} />;
    return (
      <input
        {...bound}
        {...VERBATIM}
        type="text"
        inputMode={kind === "count" ? "numeric" : undefined}
        placeholder={placeholderOf(option)}
      />
    );
  };
  const hint = isFixed ? (
    <>
      <Icon name="lock" /> Fixed when the server was started
    </>
  ) : (
    inFormWords(hintOf(option))
  );
  return (
    <Field label={label} hint={hint} error={draft.errorOf(name)} isSwitch={kind === "switch"}>
      {control}
    </Field>
  );
}

export function Group(props: { title: string; changed?: number; children: ComponentChildren }): VNode {
  return (
    <details class="group">
      <summary>
        {props.title} {props.changed ? <Badge tone="info">{props.changed} set</Badge> : null}
      </summary>
      {props.children}
    </details>
  );
}

/** The common ones, and then the rest in groups that open. */
export function OptionFields({ table, draft, fixed }: { table: OptionInfo[]; draft: Draft; fixed: string[] }): VNode {
  const usual = optionValues(table, {});
  const fields = (options: OptionInfo[]): VNode[] =>
    [false, true].map((areSwitches) => (
      <div key={areSwitches} class="fields">
        {options.map(
          (option) =>
            (option.kind === "switch") === areSwitches && (
              <OptionField key={option.name} option={option} draft={draft} isFixed={fixed.includes(option.name)} />
            ),
        )}
      </div>
    ));
  const groupOf = ({ name, group }: OptionInfo): string => (BROWSER.includes(name) ? "Browser and clicks" : group);
  const titles = [...new Set(useOptions()?.map(groupOf))];
  const rest = table.filter(({ name }) => !COMMON.includes(name));
  return (
    <>
      {fields(COMMON.flatMap((name) => table.filter((option) => option.name === name)))}
      {titles.map((title) => {
        const options = rest.filter((option) => groupOf(option) === title);
        return (
          <Group
            key={title}
            title={title}
            changed={options.filter(({ name }) => draft.values[name] !== usual[name]).length}
          >
            {fields(options)}
          </Group>
        );
      })}
    </>
  );
}
