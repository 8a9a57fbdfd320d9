// What src/content/html/machine.ts may call. This folder is AssemblyScript, which scripts/build-wasm.ts compiles.
export { begin } from "./markup";
export { beginProfile, endProfile, profileLines, profileTape } from "./profile";
export { beginScan, scan } from "./scan";
export { listTokens } from "./tape";
export { buildTree } from "./tree";

/** The address after the module's own tables, which must not reach `Area.Tape`. */
export function tablesEnd(): usize {
  return __heap_base;
}
