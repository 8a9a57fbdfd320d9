import type { RunParts } from "../../core/parts.js";
import type { VisitRecord } from "../../model/records.js";

export interface SurfacingParts extends RunParts {
  /** See `Equipment`. */
  reread(url: string, visit: VisitRecord): Promise<{ body: Uint8Array }>;
}
