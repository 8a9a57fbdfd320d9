import type { Element } from "./nodes.js";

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

const REMEMBERED_NAMES = 4096;

/** `perValue` for a costly judgement of names. A site's pages share theirs, so answers outlast the tree. */
export function perName<T extends Answer>(answerTo: (names: string) => T): ValueReader<T> {
  const known = new Map<string, T>();
  return perValue((names) => {
    let answer = known.get(names);
    if (answer !== undefined) return answer;
    if (known.size >= REMEMBERED_NAMES) known.clear();
    answer = answerTo(names);
    // A slice of the tree's values would keep them all alive. This one is of a new string, and cheaper than `detached`.
    if (names.length < 200) known.set(` ${names}`.slice(1), answer);
    return answer;
  });
}
