import type { Element } from "./tree.js";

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
