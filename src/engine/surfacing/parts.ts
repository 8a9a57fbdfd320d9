import type { VisitRecord } from "../../model/records.js";
import type { RunParts } from "../parts.js";

export interface SurfacingParts extends RunParts {
  /** See `Equipment`. */
  reread(url: string, visit: VisitRecord): Promise<{ body: Uint8Array }>;
}
