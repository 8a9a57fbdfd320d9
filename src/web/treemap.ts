export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Splits a box among weights, which come largest first: by halves of equal weight, each across the longer side. */
export function tile(box: Box, weights: number[]): Box[] {
  if (weights.length <= 1) return weights.map(() => box);
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  let [count, taken] = [1, weights[0]!];
  while (count < weights.length - 1 && taken + weights[count]! / 2 < total / 2) taken += weights[count++]!;
  // Labels are wide, so boxes should be too.
  const [start, length] = box.width > 1.4 * box.height ? (["x", "width"] as const) : (["y", "height"] as const);
  const cut = (box[length] * taken) / total;
  return [
    ...tile({ ...box, [length]: cut }, weights.slice(0, count)),
    ...tile({ ...box, [start]: box[start] + cut, [length]: box[length] - cut }, weights.slice(count)),
  ];
}
