// Line charts side by side, as one SVG.

export interface Panel {
  title: string;
  xLabel: string;
  xMax: number;
  /** Each line's values, from 0 to 1, at even steps from 0 to `xMax`. */
  lines: Record<string, number[]>;
}

const [WIDTH, HEIGHT] = [480, 380];
const PLOT = { left: 52, right: 366, top: 48, bottom: 322 };
const X_TICKS = 6;
const LABEL_HEIGHT = 15;
/** Told apart also by the colour-blind. Each line has its name at its end besides. */
const COLOURS = ["#000000", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#b8860b", "#3a9ad9", "#777777"];

const xAt = (share: number): number => Math.round(10 * (PLOT.left + share * (PLOT.right - PLOT.left))) / 10;
const yAt = (value: number): number => Math.round(10 * (PLOT.bottom - value * (PLOT.bottom - PLOT.top))) / 10;

function axes({ title, xLabel, xMax }: Panel): string[] {
  const parts = [
    `<text x="${PLOT.left}" y="28" font-size="15" font-weight="bold">${title}</text>`,
    `<text x="${xAt(0.5)}" y="${PLOT.bottom + 42}" text-anchor="middle">${xLabel}</text>`,
  ];
  for (const value of [0, 0.25, 0.5, 0.75, 1]) {
    parts.push(
      `<path d="M${PLOT.left} ${yAt(value)}H${PLOT.right}" stroke="#dddddd"/>`,
      `<text x="${PLOT.left - 8}" y="${yAt(value) + 4}" text-anchor="end">${100 * value}%</text>`,
    );
  }
  for (let tick = 0; tick <= X_TICKS; tick++) {
    const label = Number(((xMax * tick) / X_TICKS).toFixed(2));
    parts.push(`<text x="${xAt(tick / X_TICKS)}" y="${PLOT.bottom + 20}" text-anchor="middle">${label}</text>`);
  }
  return parts;
}

function curves({ lines }: Panel, names: readonly string[]): string[] {
  const lowestFirst = Object.entries(lines).sort(([, a], [, b]) => a.at(-1)! - b.at(-1)!);
  let labelY = Infinity;
  return lowestFirst.flatMap(([name, values]) => {
    const colour = COLOURS[names.indexOf(name) % COLOURS.length];
    const points = values.map((value, step) => `${xAt(step / (values.length - 1))},${yAt(value)}`);
    labelY = Math.min(yAt(values.at(-1)!) + 4, labelY - LABEL_HEIGHT);
    return [
      `<polyline points="${points.join(" ")}" fill="none" stroke="${colour}" stroke-width="2"/>`,
      `<text x="${PLOT.right + 8}" y="${labelY.toFixed(1)}" fill="${colour}">${name} ${Math.round(100 * values.at(-1)!)}%</text>`,
    ];
  });
}

/** A line has the same colour in every panel, by its place in `names`. */
export function chart(panels: readonly Panel[], names: readonly string[]): string {
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH * panels.length} ${HEIGHT}" role="img" font-family="sans-serif" font-size="12">`,
    `<title>${panels.map(({ title }) => title).join("; ")}</title>`,
    `<rect width="100%" height="100%" fill="#ffffff"/>`,
    ...panels.flatMap((panel, index) => [
      `<g transform="translate(${index * WIDTH})">`,
      ...axes(panel),
      ...curves(panel, names),
      "</g>",
    ]),
    "</svg>\n",
  ].join("\n");
}
