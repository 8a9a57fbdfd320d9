import { stemsOf } from "../../features/topic/terms.js";
import { InputError } from "../../model/errors.js";
import { type Parser, text } from "../../model/option-values.js";
import { serialise } from "../../url/key.js";
import { parseSeed } from "../../url/seed.js";

export const topic: Parser<string> = (value) => {
  const words = text(Array.isArray(value) ? value.join(" ") : value);
  if (stemsOf(words).length > 0) return words;
  throw new InputError(`"${words}" has no word that could tell pages apart. Give some, such as "bird species nest".`);
};

export const example: Parser<string> = (value) => serialise(parseSeed(text(value)))!;
