import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef } from "preact/hooks";
import type { ExportKind } from "../../server/api/requests.js";
import type { DownloadLink } from "../../server/api/schemas.js";
import { post, type Query, withQuery } from "../api.js";
import { type Action, useAction } from "../loading.js";
import { useFormWords } from "../options.js";
import { PAGE_FILTERS } from "./export-filters.js";
import { Notice } from "./feedback.js";
import { Icon, type IconName } from "./icons.js";

interface ActionButtonProps {
  icon: IconName;
  isOff: boolean;
  /** It shows that in place of its icon, and so keeps its size. */
  isBusy?: boolean;
  isPrimary?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

/** It is off while its work goes on. A `disabled` button would drop the keyboard's focus meanwhile. */
export function ActionButton({ icon, isOff, isBusy, isPrimary, onPress, children }: ActionButtonProps): VNode {
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : undefined}
      aria-disabled={isOff}
      aria-busy={isBusy}
      onClick={isOff ? undefined : onPress}
    >
      <Icon name={isBusy ? "again" : icon} />
      {children}
    </button>
  );
}

/** Why an action failed. It lies over the view, so that no button moves aside for it. */
export function ActionError({ of: { error, dismiss } }: { of: Action }): VNode | null {
  const inFormWords = useFormWords();
  useEffect(() => {
    // The next press is another try, or about something else.
    const onClick = ({ target }: Event): unknown => (target as Element).closest("a, button") && dismiss();
    if (error) addEventListener("click", onClick, { capture: true });
    return () => removeEventListener("click", onClick, { capture: true });
  }, [error]);
  if (!error) return null;
  return (
    <div class="toast">
      <Notice tone="bad">
        <span>{inFormWords(error)}</span>
        <button type="button" class="quiet" aria-label="Dismiss" onClick={dismiss}>
          <Icon name="cross" />
        </button>
      </Notice>
    </div>
  );
}

/** A person opens a CSV file in a spreadsheet, so it is made for one. */
export function Download(props: { kind: ExportKind; query?: Query; children: ComponentChildren }): VNode {
  const { kind, query = {} } = props;
  const action = useAction();
  const download = async (): Promise<void> => {
    const spreadsheet = kind === "csv" || kind === "findings" || query.format === "csv" || undefined;
    const { path, empty } = await post<DownloadLink>(withQuery(`/api/exports/${kind}`, { ...query, spreadsheet }));
    if (empty) {
      const isFiltered = PAGE_FILTERS.some((name) => String(query[name] ?? "") !== "");
      throw new Error(
        `There is nothing to download: ${isFiltered ? "the filters let nothing through" : "this export is empty"}.`,
      );
    }
    Object.assign(document.createElement("a"), { href: path, download: "" }).click();
  };
  return (
    <>
      <ActionButton icon="download" isOff={action.isBusy} isBusy={action.isBusy} onPress={() => action.run(download)}>
        {props.children}
      </ActionButton>
      <ActionError of={action} />
    </>
  );
}

interface DialogProps {
  title: string;
  onClose(): void;
  /** `choice` is the value of the button that was pressed. */
  onSubmit(choice: string, fields: FormData): Promise<unknown>;
  /** Labels by their values. They follow “Cancel”, which has the focus unless there is a field. */
  choices: Record<string, string>;
  isGrave?: boolean;
  children: ComponentChildren;
}

/** A question that is open for as long as it is rendered. */
export function Dialog({ title, onClose, onSubmit, choices, isGrave, children }: DialogProps): VNode {
  const [dialog, id, action] = [useRef<HTMLDialogElement>(null), useId(), useAction()];
  useLayoutEffect(() => dialog.current!.showModal(), []);
  const close = (): void => dialog.current?.close();
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const [choice, fields] = [
      (event.submitter as HTMLButtonElement).value,
      new FormData(event.target as HTMLFormElement),
    ];
    if (!action.isBusy) void action.run(() => onSubmit(choice, fields).then(close));
  };
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <form class="form" onSubmit={submit}>
        <h2 id={id}>{title}</h2>
        {children}
        <div class="actions">
          <button type="button" onClick={close}>
            Cancel
          </button>
          {Object.entries(choices).map(([value, label], at, { length }) => (
            <button
              key={value}
              type="submit"
              value={value}
              class={at < length - 1 ? undefined : isGrave ? "primary grave" : "primary"}
              aria-disabled={action.isBusy}
            >
              {label}
            </button>
          ))}
        </div>
        {action.error && <Notice tone="bad">{action.error}</Notice>}
      </form>
    </dialog>
  );
}

const PRESSABLE = "a, button, summary, label, input";

/** The first click of two may bring up another view, or end a dialog. The second is not meant for what is then under it. */
export function guardSecondClicks(): void {
  let pressed: string | null | undefined;
  const guard = (event: MouseEvent): void => {
    const control = (event.target as Element).closest(PRESSABLE);
    // A label passes its click on to its field.
    const words = (control?.closest("label") ?? control)?.textContent;
    if (event.detail <= 1) pressed = words;
    // A form that is sent twice would overrule its own warning.
    const isResent = event.detail > 1 && control?.matches("[type=submit]");
    if (!control || (words === pressed && !isResent)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("click", guard, { capture: true });
}

/** A `ref` for the field that a view is there to ask for. The `autofocus` attribute works only once in a document. */
export function takeFocus(field: HTMLElement | null): void {
  field?.focus();
}
