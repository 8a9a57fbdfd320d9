import type { ComponentChildren, VNode } from "preact";
import type { Slice } from "../../server/api/schemas.js";
import { here, parameter } from "../router.js";
import { count } from "../wording.js";
import type { Tone } from "./feedback.js";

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
export function Choices(props: { name: string; label: string; of: Record<string, string>; kind?: string }): VNode {
  const chosen = parameter(props.name) ?? "";
  return (
    <nav class={props.kind ?? "chips"} aria-label={props.label}>
      {Object.entries(props.of).map(([value, text]) => (
        <a key={value} href={here({ [props.name]: value })} aria-current={value === chosen || undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

export function Steps({ back, on, backLabel = "Previous" }: { back?: string; on?: string; backLabel?: string }): VNode {
  return (
    <nav class="steps" aria-label="More of the list" hidden={!back && !on}>
      {back && (
        <a class="button" href={back}>
          ← {backLabel}
        </a>
      )}
      {on && (
        <a class="button next" href={on}>
          Next →
        </a>
      )}
    </nav>
  );
}

/** A list can be walked only forwards, so the way back is remembered. */
const cameFrom = new Map<string, string>();

export function Pager({ slice: { next } }: { slice: Slice<unknown> }): VNode {
  const after = parameter("after");
  if (next) cameFrom.set(here({ after: next }), here({ after }));
  const previous = cameFrom.get(here({ after }));
  return (
    <Steps
      back={after && (previous ?? here({}))}
      backLabel={previous ? "Previous" : "First"}
      on={next && here({ after: next })}
    />
  );
}

export interface Bar {
  label: string;
  value: number;
  href?: string;
  tone?: Tone;
}

export function Bars({ bars }: { bars: Bar[] }): VNode {
  const most = Math.max(1, ...bars.map(({ value }) => value));
  return (
    <ul class="bars">
      {bars.map(({ label, value, href, tone = "info" }) => (
        <li key={label}>
          {href ? <a href={href}>{label}</a> : <span>{label}</span>}
          <span class="track">
            <span class={tone} style={{ width: `${(100 * value) / most}%` }} />
          </span>
          <span class="number">{count(value)}</span>
        </li>
      ))}
    </ul>
  );
}
