const REMEMBERED = 10_000;
const LONGEST = 1000;

/** The same function, with its answers kept. A site's pages repeat their class names, and so does each page. */
export function remembering<Answer extends NonNullable<unknown> | null>(
  answerTo: (text: string) => Answer,
): (text: string) => Answer {
  const answers = new Map<string, Answer>();
  return (text) => {
    let answer = answers.get(text);
    if (answer !== undefined) return answer;
    answer = answerTo(text);
    if (answers.size >= REMEMBERED) answers.clear();
    // A slice of a page would keep the whole page alive. Slicing a joined string makes V8 copy it first.
    if (text.length <= LONGEST) answers.set(` ${text}`.slice(1), answer);
    return answer;
  };
}
