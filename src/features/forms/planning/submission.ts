import { encodeQuery } from "../../../content/text/charset.js";
import { percentEncoded } from "../../../url/key.js";
import type { Field, Form } from "../model.js";

/** What is chosen or typed in some fields. All others send their `values`. */
export type Filling = ReadonlyMap<Field, string | null>;

export function filled(filling: Filling, field: Field, value: string | null): Filling {
  return new Map(filling).set(field, value);
}

/** The URL Standard's application/x-www-form-urlencoded serializer. */
function encode(text: string, charset: string): string {
  return text.replace(/\r\n?|\n/g, "\r\n").replace(/[^\0-\x7f]+|[^\w*.-]/g, (run) => {
    if (run >= "\x80") return encodeQuery(run, charset).replace(/[^\w*.%-]/g, percentEncoded);
    return run === " " ? "+" : percentEncoded(run);
  });
}

/** The URL that a browser asks for when the form is submitted. */
export function submissionOf({ action, charset, fields }: Form, filling: Filling): string {
  const pairs = fields.flatMap((field) => {
    const chosen = filling.get(field);
    const values = chosen === undefined ? field.values : chosen === null ? [] : [chosen];
    return values.map((value) => `${encode(field.name, charset)}=${encode(value, charset)}`);
  });
  return `${action}?${pairs.join("&")}`;
}
