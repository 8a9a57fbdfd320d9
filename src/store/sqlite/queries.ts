import type { Queries } from "../listings.js";
import type { Row } from "../rows.js";
import { openDatabase } from "./database.js";

/** A connection that takes its parameters as PostgreSQL does. To SQLite, `$1` is the parameter with the name "1". */
export function sqliteQueries(file: string): Queries {
  const database = openDatabase(file, { fileMustExist: true });
  return {
    rows: async (query, ...values) =>
      database.prepare(query).all(Object.fromEntries(values.map((value, at) => [at + 1, value]))) as Row[],
    close: async () => void database.close(),
  };
}
