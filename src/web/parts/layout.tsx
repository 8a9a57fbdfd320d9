import type { ComponentChildren, RefObject, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { here, parameter } from "../router.js";

export function Heading(props: { title: string; about?: ComponentChildren; children?: ComponentChildren }): VNode {
  return (
    <div class="heading">
      <div>
        <h1 dir="auto">{props.title}</h1>
        {props.about && <div class="about">{props.about}</div>}
      </div>
      {props.children && <div class="actions">{props.children}</div>}
    </div>
  );
}

export function Card(props: { title?: string; aside?: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <section class="card">
      {props.title && (
        <header>
          <h2>{props.title}</h2>
          {props.aside}
        </header>
      )}
      {props.children}
    </section>
  );
}

/** Links that set one parameter of the address. The value "" is its absence. */
export function Choices(props: {
  name: string;
  label: string;
  of: Record<string, string>;
  kind?: string;
  /** Parameters that belong to one choice, and do not go with another. */
  drops?: string[];
}): VNode {
  const chosen = parameter(props.name) ?? "";
  const dropped = Object.fromEntries((props.drops ?? []).map((name) => [name, undefined]));
  return (
    <nav class={props.kind ?? "chips"} aria-label={props.label}>
      {Object.entries(props.of).map(([value, text]) => (
        <a key={value} href={here({ ...dropped, [props.name]: value })} aria-current={value === chosen || undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

/** The width of an element in pixels, for what is drawn to fit it. It is 0 at first. */
export function useWidth(): [RefObject<HTMLDivElement | null>, number] {
  const element = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry!.contentRect.width)));
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  return [element, width];
}
