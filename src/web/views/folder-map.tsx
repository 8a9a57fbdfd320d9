import type { VNode } from "preact";
import type { Branch } from "../../server/api/schemas.js";
import { useWidth } from "../parts/layout.js";
import { listAddress } from "../parts/lists.js";
import { count, counted, shortUrl } from "../wording.js";

interface Props {
  path: string[];
  branch: Pick<Branch, "urls" | "direct" | "children">;
  addressOf(path: string[]): string;
}

/** What a box stands for. The folders that are too small for a box have no list of their own. */
interface Part {
  name: string;
  urls: number;
  href?: string;
  child?: Branch;
}

/** All in pixels. */
const HEIGHT = 460;
const LABEL = 24;
const GAP = 3;
const MIN_AREA = 900;
const MIN_NAMED_REST = 15_000;
const HUE_STEP = 22;
const HUES = [175, 235, 75, 300, 140, 30, 265, 200, 350, 110];

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Splits a box among weights, which come largest first: by halves of equal weight, each across the longer side. */
function tile(box: Box, weights: number[]): Box[] {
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

/** The boxes of a branch's folders, each followed by those inside it. Their hues stay near the branch's own. */
function boxesOf(props: Props, box: Box, hue?: number): VNode[] {
  const { path, branch, addressOf } = props;
  const shown = branch.children.filter(({ urls }) => (urls / branch.urls) * box.width * box.height >= MIN_AREA);
  const rest = branch.urls - branch.direct - shown.reduce((sum, { urls }) => sum + urls, 0);
  const parts = [
    ...shown.map(
      (child): Part => ({
        name: shortUrl(child.name) || "/",
        urls: child.urls,
        href: addressOf([...path, child.name]),
        child,
      }),
    ),
    { name: "in no subfolder", urls: branch.direct, href: listAddress(path, { state: "followed", direct: true }) },
    { name: path.length > 0 ? "smaller folders" : "smaller hosts", urls: rest },
  ]
    .filter(({ urls }) => urls > 0)
    .sort((a, b) => b.urls - a.urls);
  const weights = parts.map(({ urls }) => urls);
  return tile(box, weights).flatMap(({ x, y, width, height }, at) => {
    const { child, name, urls, href }: Part = parts[at]!;
    // In a small folder, the room that its subfolders leave says enough.
    if (!child && hue !== undefined && (shown.length === 0 || width * height < MIN_NAMED_REST)) return [];
    const own = child ? [...path, child.name] : path;
    const ownHue = hue === undefined ? HUES[at % HUES.length]! : hue + (at % 5) * HUE_STEP;
    const about = `${name}: ${counted(urls, "URL")}${child?.errors ? `, ${counted(child.errors, "error")}` : ""}`;
    const position = { left: `${x}px`, top: `${y}px`, width: `${width - GAP}px`, height: `${height - GAP}px` };
    const link = (
      <a
        key={JSON.stringify([own, child ? "" : name])}
        class={child ? undefined : "rest"}
        href={href}
        title={about}
        aria-label={about}
        tabIndex={hue === undefined && href ? 0 : -1}
        style={{ ...position, "--hue": ownHue }}
      >
        {width > 44 && height > LABEL && <bdi>{name}</bdi>}
        {width > 9 * name.length + 50 && height > LABEL && <span>{count(urls)}</span>}
      </a>
    );
    const inside = { x: x + GAP, y: y + LABEL, width: width - 2 * GAP, height: height - LABEL - GAP };
    const hasRoom = child?.children[0] && inside.width > 50 && inside.height > LABEL;
    return [link, ...(hasRoom ? boxesOf({ ...props, path: own, branch: child }, inside, ownHue) : [])];
  });
}

export function FolderMap(props: Props): VNode {
  const [element, width] = useWidth();
  const height = props.branch.children.length > 0 ? HEIGHT : HEIGHT / 4;
  return (
    <div class="folder-map" ref={element} style={{ height: `${height}px` }}>
      {width > 0 && boxesOf(props, { x: 0, y: 0, width: width + GAP, height })}
    </div>
  );
}
