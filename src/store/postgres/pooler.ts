// A pooler such as PgBouncer may give each transaction another connection to the server, which others use in between.
// Nothing that outlasts a transaction is then ours: no setting, prepared statement, temporary table or session lock.

import pg from "pg";

/** A statement without rows that applies `NAME=VALUE` settings: for its transaction, if the SQL `isLocal` is true. */
export function applying(settings: readonly string[], isLocal: string): string {
  const pairs = settings.map((setting) => `(${setting.split("=").map(pg.escapeLiteral)})`);
  return `SELECT FROM (VALUES ${pairs}) AS given (name, value) WHERE set_config(name, value, ${isLocal}) IS NULL`;
}

/**
 * Runs `setup` and a statement in one transaction and one round trip. With a BEGIN and a COMMIT of their own, a worker
 * that is paused between two messages would hold its locks.
 */
export function queryAfter(
  setup: string,
  client: pg.ClientBase,
  text: string,
  values: unknown[],
): Promise<pg.QueryResult> {
  if (values.length === 0) return client.query(`${setup}; ${text}`);
  return new Promise((resolve, reject) => {
    const query = new pg.Query({ text, values }, (error, result) => (error ? reject(error) : resolve(result)));
    const submit = query.submit.bind(query);
    // All that comes before the statement's Sync message is part of its transaction.
    query.submit = (connection) => {
      connection.stream.cork();
      connection.parse({ name: "", text: setup, types: [] }, true);
      connection.bind({}, true);
      connection.execute({}, true);
      submit(connection);
      connection.stream.uncork();
    };
    client.query(query);
  });
}
