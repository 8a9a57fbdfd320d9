// What has been typed into a crawl's form, and what is wrong with it.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SeedList } from "../../../server/api/catalog-schemas.js";
import { type ApiError, post } from "../../api.js";
import { type Action, useAction } from "../../loading.js";
import { fieldsIn, useFormWords } from "../../options.js";
import { ActionError, takeFocus } from "../../parts/controls.js";
import { Field, onEnter, VERBATIM } from "../../parts/fields.js";
import { parameter } from "../../router.js";
import { counted } from "../../wording.js";

/** A complaint about one field. */
export class FieldError extends Error {
  readonly field: string;

  constructor(field: string, message: string) {
    super(message);
    this.field = field;
  }
}

export interface Draft {
  /** By the names of the fields. A switch is "true" or "false". */
  values: Record<string, string>;
  set(name: string, value: string): void;
  fault?: FieldError;
  /** The complaints that have been shown. */
  told: Set<string>;
  errorOf(name: string): string | undefined;
  /** The props of a control that holds text. */
  bind(name: string): { name: string; value: string; onInput(event: { currentTarget: { value: string } }): void };
  action: Action;
  /** Shows a refusal at the field that it names. */
  submit(work: () => Promise<unknown>): Promise<void>;
}

export function useDraft(initial: Record<string, string>): Draft {
  const [values, setValues] = useState(initial);
  const [fault, setFault] = useState<FieldError>();
  const told = useRef(new Set<string>()).current;
  const [action, inFormWords] = [useAction(), useFormWords()];
  const set = (name: string, value: string): void => setValues((old) => ({ ...old, [name]: value }));
  const place = (error: Error): void => {
    const field = error instanceof FieldError ? error.field : fieldsIn(error.message).find((name) => name in values);
    if (!field) throw error;
    told.add(error.message);
    setFault(new FieldError(field, error.message));
  };
  return {
    ...{ values, set, fault, told, action },
    errorOf: (name) => (fault?.field === name ? inFormWords(fault.message) : undefined),
    bind: (name) => ({
      name,
      value: values[name] ?? "",
      onInput: ({ currentTarget }) => set(name, currentTarget.value),
    }),
    submit: (work) => action.run(() => work().then(() => setFault(undefined), place)),
  };
}

/** Leads to the field that is wrong, or that the address names in `show`, in whatever group it is. */
export function DraftForm(props: { draft: Draft; onSubmit(): Promise<unknown>; children: ComponentChildren }): VNode {
  const { fault, action, submit } = props.draft;
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    const field = form.current!.elements.namedItem(fault?.field ?? parameter("show") ?? "");
    if (!(field instanceof HTMLElement)) return;
    field.closest("details")?.toggleAttribute("open", true);
    field.focus();
  }, [fault]);
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    if (!action.isBusy) void submit(props.onSubmit);
  };
  return (
    <form ref={form} class="form" onSubmit={onSubmit}>
      {props.children}
      <ActionError of={action} />
    </form>
  );
}

/** The addresses in a field, as the server reads any list. It is refused once for the lines that are left out. */
export async function addressesIn({ values, told }: Draft, name: string): Promise<string[]> {
  const text = values[name]!.trim();
  if (!text) return [];
  const { seeds, warnings } = await post<SeedList>("/api/seed-lists", { text }).catch((error: ApiError) => {
    throw error.status === 0 ? error : new FieldError(name, error.message);
  });
  const way = `Mend that, or send the form again to go on with the ${counted(seeds.length, "address", "addresses")} that could be read.`;
  const message = [...warnings, ...(seeds.length > 0 ? [way] : [])].join("\n");
  if (warnings.length > 0 && (seeds.length === 0 || !told.has(message))) throw new FieldError(name, message);
  return seeds;
}

interface AddressFieldProps {
  draft: Draft;
  label: string;
  hint: string;
  isMain?: boolean;
  children?: ComponentChildren;
}

export function AddressField({ draft, label, hint, isMain, children }: AddressFieldProps): VNode {
  const onKeyDown = onEnter(({ form }) => form!.requestSubmit());
  return (
    <Field label={label} hint={hint} error={draft.errorOf("seeds")}>
      {(ties) => (
        <div class={isMain ? "address main" : "address"}>
          <textarea
            {...{ ...ties, ...VERBATIM, ...draft.bind("seeds"), onKeyDown }}
            ref={isMain ? takeFocus : undefined}
            rows={1}
            inputMode="url"
            placeholder="example.com/docs/"
            required={isMain}
          />
          {children}
        </div>
      )}
    </Field>
  );
}
