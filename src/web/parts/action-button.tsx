import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName } from "./icons.js";

interface Props {
  icon: IconName;
  isOff: boolean;
  isPrimary?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

/** It is off while its work goes on. A `disabled` button would drop the keyboard's focus meanwhile. */
export function ActionButton({ icon, isOff, isPrimary, onPress, children }: Props): VNode {
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : undefined}
      aria-disabled={isOff}
      onClick={isOff ? undefined : onPress}
    >
      <Icon name={icon} />
      {children}
    </button>
  );
}
