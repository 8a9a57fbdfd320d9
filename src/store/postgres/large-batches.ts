import type { ChangeRecord } from "../../model/changes.js";
import type { Message } from "../../model/messages.js";
import type { Batch } from "../../model/store.js";
import type { Database, Session } from "./database.js";
import type { ShardNews } from "./shard-work.js";

export type Part = Omit<Batch, "run"> & { news?: ShardNews };
type Lists = Required<Pick<Batch, "added" | "changed" | "visits" | "hosts">> & {
  changes: [string, ChangeRecord | undefined][];
  messages: { shard: number; message: Message }[];
  jars: [string, string][];
};

/** A jsonb value holds 256 MB, and a character may take three bytes. */
const MAX_CHARACTERS = 64_000_000;
/** Between two parts it holds locks that all workers need, so the server ends it if its worker stops. */
const GUARD = "SET LOCAL idle_in_transaction_session_timeout = '60s'";

/**
 * Sends a batch as the values of one statement. One that is too large for that, as many long URLs, large robots.txt
 * files or full cookie jars make it, goes as several in one transaction.
 */
export async function sendBatch(
  database: Database,
  batch: Part,
  valuesOf: (part: Part) => unknown[],
  send: (session: Session, values: unknown[]) => Promise<void>,
): Promise<void> {
  const whole = valuesIfFit(batch, valuesOf);
  if (whole) return send(database, whole);
  await database.transaction(async (session) => {
    await session.rows(GUARD);
    for (const parts = halves(batch); parts.length > 0; ) {
      const part = parts.shift()!;
      const values = valuesIfFit(part, valuesOf);
      if (values) await send(session, values);
      else parts.unshift(...halves(part));
    }
  });
}

function valuesIfFit(part: Part, valuesOf: (part: Part) => unknown[]): unknown[] | undefined {
  try {
    const values = valuesOf(part);
    const length = values.reduce((sum: number, value) => sum + (typeof value === "string" ? value.length : 0), 0);
    return length <= MAX_CHARACTERS || countOf(part) < 2 ? values : undefined;
  } catch (error) {
    // It is longer than a string can be.
    if (error instanceof RangeError && countOf(part) >= 2) return undefined;
    throw error;
  }
}

/** The lists that can be long. A URL must be stored before its visit. */
function listsOf({ added = [], changed = [], visits = [], hosts = [], changes, mail, news }: Part): Lists {
  const messages = [...(mail ?? [])].flatMap(([shard, all]) => all.map((message) => ({ shard, message })));
  return {
    added,
    changed,
    visits,
    hosts,
    changes: [...(changes ?? [])],
    messages,
    jars: Object.entries(news?.jars ?? {}),
  };
}

function countOf(part: Part): number {
  return Object.values(listsOf(part)).reduce((sum, { length }) => sum + length, 0);
}

/** All that is in no list goes with the second. */
function halves(part: Part): Part[] {
  const [lists, middle] = [listsOf(part), countOf(part) >> 1];
  const between = (start: number, end: number, rest: Part): Part => {
    let passed = 0;
    const cut = <Item>(list: readonly Item[]): Item[] => {
      const items = list.slice(Math.max(0, start - passed), Math.max(0, end - passed));
      passed += list.length;
      return items;
    };
    const [added, changed, visits, hosts] = [cut(lists.added), cut(lists.changed), cut(lists.visits), cut(lists.hosts)];
    const mail = new Map<number, Message[]>();
    for (const { shard, message } of cut(lists.messages))
      if (!mail.get(shard)?.push(message)) mail.set(shard, [message]);
    const changes = new Map(cut(lists.changes));
    const news = part.news && { assigned: [], made: [], ...rest.news, jars: Object.fromEntries(cut(lists.jars)) };
    return { ...rest, added, changed, visits, hosts, mail, changes, news };
  };
  return [between(0, middle, {}), between(middle, Infinity, part)];
}
