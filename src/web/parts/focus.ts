/** A `ref` for the field that a view is there to ask for. The `autofocus` attribute works only once in a document. */
export function takeFocus(field: HTMLElement | null): void {
  field?.focus();
}
