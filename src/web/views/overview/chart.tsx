import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import type { Sample } from "../../../server/api/schemas.js";
import { useWidth } from "../../parts/layout.js";
import { count, duration, rate } from "../../wording.js";

const HEIGHT = 220;
/** A canvas knows no style sheet, so these suit both themes. */
const COLOURS = { rate: "#12a594", queue: "#d9901f", text: "#7f8b8a", grid: "#8882" };
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 86_400, 604_800];
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** URLs a second, over the few samples up to one. Commits come in bursts, which one interval alone would show. */
export function rateAt(samples: Sample[], at: number): number {
  const [from, to] = [samples[Math.max(0, at - 3)], samples[at]];
  return from && to && to.at > from.at ? Math.max(0, (1000 * (to.visits - from.visits)) / (to.at - from.at)) : 0;
}

function optionsFor(width: number): uPlot.Options {
  const axis = { stroke: COLOURS.text, font: "12px system-ui, sans-serif", ticks: { show: false } };
  const values: uPlot.Axis.Values = (_, ticks) => ticks.map((tick) => compact.format(tick));
  const upTo = (atLeast: number): uPlot.Scale => ({ range: (_, _least, most) => [0, Math.max(atLeast, 1.1 * most)] });
  const shown = (format: (value: number) => string) => (_: uPlot, value: number | null) =>
    value === null ? "" : format(value);
  const seconds = (value: number): string => duration(1000 * value).replace(/ 0 \w+$/, "");
  const line = { width: 2, points: { show: false } };
  return {
    width,
    height: HEIGHT,
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false }, rate: upTo(1), queue: upTo(10) },
    series: [
      { label: "Time", value: shown(seconds) },
      {
        ...line,
        label: "URLs a second",
        scale: "rate",
        stroke: COLOURS.rate,
        fill: `${COLOURS.rate}22`,
        value: shown(rate),
      },
      { ...line, label: "Queued", scale: "queue", stroke: COLOURS.queue, value: shown(count) },
    ],
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 30,
        space: 80,
        incrs: TIME_STEPS,
        values: (_, ticks) => ticks.map(seconds),
      },
      { ...axis, values, scale: "rate", size: 44, grid: { stroke: COLOURS.grid, width: 1 } },
      { ...axis, values, scale: "queue", size: 44, side: 1, grid: { show: false }, stroke: COLOURS.queue },
    ],
  };
}

export function RateChart({ samples }: { samples: Sample[] }): VNode {
  const [element, width] = useWidth();
  const plot = useRef<uPlot | undefined>(undefined);
  useEffect(() => {
    if (width === 0) return;
    const made = new uPlot(optionsFor(width), [[], [], []], element.current!);
    plot.current = made;
    return () => made.destroy();
  }, [width]);
  useEffect(() => {
    plot.current?.setData([
      samples.map(({ at }) => (at - samples[0]!.at) / 1000),
      samples.map((_, at) => rateAt(samples, at)),
      samples.map(({ queued }) => queued),
    ]);
  }, [samples, width]);
  return (
    <div class="chart" ref={element} role="img" aria-label="URLs a second and the length of the queue, over time" />
  );
}
