import type { Queries } from "../listings.js";
import { Connection } from "./connection.js";

/** A connection that takes its parameters as PostgreSQL does. To SQLite, `$1` is the parameter with the name "1". */
export function sqliteQueries(file: string): Queries {
  const connection = new Connection(file, true);
  return {
    rows: async (query, ...values) =>
      connection.rows(query, Object.fromEntries(values.map((value, at) => [at + 1, value]))),
    close: async () => connection.close(),
  };
}
