import { HtmlValidate, type Message, type RuleConfig, StaticConfigLoader } from "html-validate";
import type { Fault } from "../citations.js";
import { CORRECTIONS } from "./elements.js";
import { plainMarkup } from "./plain-markup.js";

/** What every version of HTML demands. */
const SYNTAX: RuleConfig = {
  "attr-spacing": "error",
  "close-attr": "error",
  "close-order": "error",
  "no-dup-attr": "error",
  "no-dup-id": "error",
  "valid-for": "error",
};

/** What the HTML Standard demands besides. What it only calls obsolete still works, and is a warning. */
const LIVING: RuleConfig = {
  ...SYNTAX,
  "area-alt": ["error", { accessible: false }],
  "attribute-allowed-values": "error",
  "attribute-misuse": "error",
  "element-name": "error",
  "element-permitted-content": "error",
  "element-permitted-occurrences": "error",
  "element-permitted-order": "error",
  "element-permitted-parent": "error",
  "element-required-ancestor": "error",
  "element-required-attributes": "error",
  "element-required-content": "error",
  "map-dup-name": "error",
  "map-id-name": "error",
  "multiple-labeled-controls": "error",
  "no-abstract-role": "error",
  "script-element": "error",
  "unrecognized-char-ref": ["error", { requireSemicolon: false }],
  "valid-autocomplete": "error",
  "valid-id": ["error", { relaxed: true }],
  "void-content": "error",
  deprecated: "warn",
  "no-deprecated-attr": "warn",
};

const MAX_FAULTS = 1000;
const OLDER_DOCTYPE = /^\s*<!doctype\s+html\s+public\s/i;

/** The static loader looks for no configuration file, and without resolvers it can load nothing. */
function validatorFor(rules: RuleConfig): HtmlValidate {
  return new HtmlValidate(
    new StaticConfigLoader([], { root: true, extends: [], elements: ["html5", CORRECTIONS], rules }),
  );
}

const validators = { living: validatorFor(LIVING), older: validatorFor(SYNTAX) };

function toFault({ severity, line, message, ruleId }: Message): Fault {
  return { kind: "html", severity: severity === 2 ? "error" : "warning", line, message, rule: ruleId };
}

/** The ways in which a page does not conform. One of HTML 4 or XHTML 1 is not held to today's rules of content. */
export async function validate(html: Buffer): Promise<Fault[]> {
  const xml = /^\s*<\?xml\s/.test(html.toString("latin1", 0, 100));
  const markup = plainMarkup(html, xml);
  const { results } = await validators[OLDER_DOCTYPE.test(markup) ? "older" : "living"].validateString(markup);
  const faults = (results[0]?.messages ?? []).slice(0, MAX_FAULTS).map(toFault);
  const lacks = (part: string): void => {
    faults.unshift({
      kind: "html",
      severity: "error",
      line: 1,
      message: `The ${part} is missing`,
      rule: `missing-${part}`,
    });
  };
  if (!/<title[\s>]/.test(markup)) lacks("title");
  if (!xml && !/^\s*<!doctype\s/i.test(markup)) lacks("doctype");
  return faults;
}
