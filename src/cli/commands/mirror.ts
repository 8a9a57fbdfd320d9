import type { Command } from "commander";

export function addMirror(_program: Command): void {}
