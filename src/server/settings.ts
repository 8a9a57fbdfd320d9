import { OPTION_GROUPS } from "../api/settings/table.js";

/** The options of a crawl that `serve` takes as flags, and that no request may set. */
export const OWNER_SETTINGS = [
  ...Object.keys({ ...OPTION_GROUPS.Access, ...OPTION_GROUPS["This machine"] }),
  ...["blockHosts", "userAgent", "contact", "ignoreRobots", "perAddress", "queue", "archive"],
];
