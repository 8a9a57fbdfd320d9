import type { Element } from "../html/tree.js";

const REMEMBERED = 10_000;
const LONGEST = 1000;

type Answer = NonNullable<unknown> | null;

/** Answers for one of an element's `Attribute`s, or gives undefined if the element lacks it. */
export type ValueReader<T> = (element: Element, attribute: number) => T | undefined;

/** Asks once for each distinct value in a tree. Those are numbered, so a repeat costs neither a string nor a hash. */
export function perValue<T extends Answer>(answerTo: (value: string) => T): ValueReader<T> {
  let answers: (T | undefined)[] = [];
  let serial = 0;
  return ({ tree, at }, attribute) => {
    if (!tree.hasAt(at, attribute)) return undefined;
    const number = tree.valueNumberAt(at, attribute);
    if (number < 0) return answerTo(tree.attributeAt(at, attribute)!);
    if (tree.serial !== serial) {
      serial = tree.serial;
      answers = new Array(tree.valueCount);
    }
    let answer = answers[number];
    if (answer === undefined) {
      answer = answerTo(tree.attributeAt(at, attribute)!);
      answers[number] = answer;
    }
    return answer;
  };
}

/** The same, and keeps the answers from page to page, as the pages of a site share their class names. */
export function remembering<T extends Answer>(answerTo: (value: string) => T): ValueReader<T> {
  const answers = new Map<string, T>();
  return perValue((value) => {
    let answer = answers.get(value);
    if (answer !== undefined) return answer;
    answer = answerTo(value);
    if (answers.size >= REMEMBERED) answers.clear();
    // A slice of a page would keep the whole page alive. Slicing a joined string makes V8 copy it first.
    if (value.length <= LONGEST) answers.set(` ${value}`.slice(1), answer);
    return answer;
  });
}
