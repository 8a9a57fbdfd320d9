import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { open } from "../../src/index.js";
import { InputError } from "../../src/model/errors.js";
import { Database } from "../../src/store/postgres/database.js";
import { crawled, fatesOf, madeUpWeb } from "../support/crawls.js";
import { story, times } from "../support/pages.js";
import { program } from "../support/programs.js";
import { tempFolder } from "../support/workspace.js";
import { ended, hasServers, hireWorkers, servers, until } from "./support.js";

const pgbouncer = program("pgbouncer");

function connect(address: string, tuning?: string[]): Database {
  const database = new Database(address, tuning);
  onTestFinished(() => database.close());
  return database;
}

/** The message of the `InputError` that an address gets. */
async function refusalOf(address: string): Promise<string> {
  const error = await (async () => connect(address).migrate("part", ["SELECT"]))().catch((thrown) => thrown);
  expect(error, address).toBeInstanceOf(InputError);
  return error.message;
}

describe.skipIf(!hasServers)("PostgreSQL as it is set up", () => {
  const started = servers();
  afterEach(() => void vi.unstubAllEnvs());

  /** Crawls with three workers, compares that with a folder, and then recrawls, searches, prunes and repairs. */
  async function exercise(db: string): Promise<void> {
    const at = (host: number) => `http://site${host}.test/`;
    const { options } = madeUpWeb((url) => (url.pathname === "/" ? story(url.host, times(8, at)) : undefined));
    const settings = { ...options, scope: "any" as const };
    const site = await open(db);
    onTestFinished(() => site.close());
    const founding = { queue: started.redis.url, archive: join(tempFolder(), "archive") };
    await site.crawl(at(0), { ...settings, ...founding, detach: true });
    await hireWorkers(site, settings);
    await ended(site);
    expect(await fatesOf(site)).toEqual(await fatesOf((await crawled(at(0), settings)).site));
    expect(await site.search("story", { limit: 20 })).toHaveLength(8);
    expect(await site.recrawl({ ...options, all: true })).toMatchObject({ ending: "complete" });
    await site.index({ rebuild: true });
    expect((await site.search('"story site3"'))[0]).toMatchObject({ url: at(3) });
    for (const keep of [6, 4]) await site.prune({ keep });
    await site.repair();
    expect(await site.search("story")).toHaveLength(4);
  }

  test("a database that is not UTF-8 is refused with the fix", async () => {
    for (const encoding of ["LATIN1", "SQL_ASCII"]) {
      const db = await started.postgres.database(`ENCODING ${encoding} LOCALE 'C' TEMPLATE template0`);
      expect(await refusalOf(db)).toMatch(new RegExp(`encoding ${encoding}.*createdb --encoding UTF8`));
    }
  });

  test("a role that may not create a schema is told so, and uses one that was made for it", async () => {
    const db = await started.postgres.database();
    const [admin, limited] = [connect(db), db.replace("postgres@", "limited@")];
    await admin.rows("CREATE ROLE limited LOGIN");
    expect(await refusalOf(limited)).toContain("CREATE SCHEMA dragline AUTHORIZATION");
    await admin.rows("CREATE SCHEMA dragline; GRANT USAGE, CREATE ON SCHEMA dragline TO limited");
    await exercise(limited);
  });

  test("a password that was not given is named as missing", async () => {
    const db = await started.postgres.database();
    await started.postgres.configure([], ["host all guarded all scram-sha-256", "host all all all trust"]);
    vi.stubEnv("PGPASSWORD", undefined);
    expect(await refusalOf(db.replace("postgres@", "guarded@"))).toMatch(/none was given.*PGPASSWORD/);
  });

  test("a read-only server is named as such", async () => {
    const db = `${await started.postgres.database()}?options=-c%20default_transaction_read_only%3Don`;
    await expect(connect(db).migrate("part", ["SELECT"])).rejects.toThrow("is read-only");
  });

  describe.skipIf(!pgbouncer)("behind PgBouncer", () => {
    const pooled = async (...settings: string[]) => {
      const direct = await started.postgres.database();
      return { direct, db: await started.postgres.pooler(pgbouncer!, direct, ...settings) };
    };

    test.each([
      ["session", ""],
      ["transaction", "pool_mode = transaction\nserver_round_robin = 1\nignore_startup_parameters = options"],
    ])("a cluster works in %s mode, in its own schema", async (_, settings) => {
      const { direct, db } = await pooled(settings);
      await exercise(db);
      const query = "SELECT DISTINCT schemaname FROM pg_tables WHERE schemaname !~ '^(pg_|information)'";
      expect(await connect(direct).rows(query)).toEqual([{ schemaname: "dragline" }]);
    });

    test("settings hold for each statement and transaction, and are left to no other client", async () => {
      const { db } = await pooled("pool_mode = transaction", "default_pool_size = 1");
      const [tuned, other] = [connect(db, ["work_mem=7MB"]), connect(db)];
      const ask = "SELECT current_setting('work_mem') AS value";
      for (const [database, value] of [
        [tuned, "7MB"],
        [other, "4MB"],
      ] as const) {
        expect(await database.rows(ask)).toEqual([{ value }]);
        expect(await database.rows(`${ask}, $1::bigint AS number`, 5)).toEqual([{ value, number: 5 }]);
        expect(await database.transaction((session) => session.rows(ask))).toEqual([{ value }]);
        await expect(database.rows("SELECT 1 / $1", 0)).rejects.toThrow("division by zero");
      }
    });

    test("a lock has one holder, delays no vacuum, and ends with its connection", async () => {
      const { db } = await pooled("pool_mode = transaction");
      const [holder, rival] = [connect(db), connect(db)];
      await (await rival.tryLock("lock"))!.release();
      const lock = (await holder.tryLock("lock"))!;
      expect(await Promise.all(times(3, () => rival.tryLock("lock")))).toEqual([undefined, undefined, undefined]);
      const open = "SELECT backend_xmin FROM pg_stat_activity WHERE state = 'idle in transaction'";
      expect(await rival.rows(open)).toEqual([{ backend_xmin: null }]);
      holder.hangUp();
      await until("the lock to be free", async () => (await rival.tryLock("lock"))?.release().then(() => true));
      await lock.release();
    });

    test("what it refuses is explained", async () => {
      const { db } = await pooled("pool_mode = statement");
      expect(await refusalOf(db)).toContain("pool_mode to transaction or session");
      expect(await refusalOf(db.replace(":word@", ":wrong@"))).toContain("Check the name and the password");
      expect(await refusalOf(`${db}?options=-c%20work_mem%3D7MB`)).toContain("ALTER ROLE");
      expect(await refusalOf(`${db}_absent`)).toContain("Create that database");
    });
  });

  // It comes last, since it turns TLS on.
  describe("sslmode", () => {
    let withoutTls: string;
    let db: string;
    const file = (name: string) => join(started.postgres.root, name);
    const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

    async function outcome(user: string, query: string, host = "127.0.0.1"): Promise<string> {
      let database: Database | undefined;
      try {
        database = new Database(`${db.replace("postgres@127.0.0.1", `${user}@${host}`)}?${query}`);
        const [row] = await database.rows("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()");
        return row!.ssl ? "tls" : "plain";
      } catch (error) {
        if (error instanceof InputError) return "refused";
        throw error;
      } finally {
        await database?.close();
      }
    }
    const outcomes = async (user: string, more = "", host?: string) =>
      (await Promise.all(MODES.map((mode) => outcome(user, `sslmode=${mode}&${more}`, host)))).join(" ");

    beforeAll(async () => {
      const openssl = (line: string) => execFileSync("openssl", line.split(" "), { cwd: file(""), stdio: "pipe" });
      const issue = (name: string, more = "") =>
        openssl(
          `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} ` +
            `-keyout ${name}.key -out ${name}.crt${more}`,
        );
      issue("ca");
      issue("stranger");
      issue("server", " -CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1");
      issue("certified", " -CA ca.crt -CAkey ca.key");
      openssl("pkey -in certified.key -aes128 -passout pass:word -out locked.key");
      writeFileSync(file("ca.cnf"), "[ca]\ndefault_ca = own\n[own]\ndatabase = revoked\ndefault_md = sha256\n");
      writeFileSync(file("revoked"), "");
      const authority = "ca -config ca.cnf -cert ca.crt -keyfile ca.key";
      openssl(`${authority} -gencrl -crldays 1 -out empty.crl`);
      openssl(`${authority} -revoke server.crt`);
      openssl(`${authority} -gencrl -crldays 1 -out server.crl`);
      if (process.getuid?.() === 0) execFileSync("chown", ["postgres", file("server.key")]);
      chmodSync(file("server.key"), 0o600);

      db = await started.postgres.database();
      const admin = new Database(db);
      await admin.rows("CREATE ROLE secure LOGIN; CREATE ROLE clear LOGIN; CREATE ROLE certified LOGIN");
      await admin.close();
      withoutTls = await outcomes("postgres", `sslrootcert=${file("ca.crt")}`);
      const files = { cert: "server.crt", key: "server.key", ca: "ca.crt" };
      await started.postgres.configure(
        ["ssl = on", ...Object.entries(files).map(([kind, name]) => `ssl_${kind}_file = '${file(name)}'`)],
        [
          "local all postgres trust",
          "host all postgres all trust",
          "hostssl all secure all trust",
          "hostnossl all clear all trust",
          "hostssl all certified all cert",
        ],
      );
    });

    test("each mode does what libpq's does", async () => {
      const [ca, stranger] = [`sslrootcert=${file("ca.crt")}`, `sslrootcert=${file("stranger.crt")}`];
      expect(withoutTls).toBe("plain plain plain refused refused refused");
      expect(await outcomes("postgres")).toBe("plain plain tls tls refused refused");
      expect(await outcomes("postgres", ca)).toBe("plain plain tls tls tls tls");
      expect(await outcomes("postgres", ca, "localhost")).toBe("plain plain tls tls tls refused");
      expect(await outcomes("postgres", stranger)).toBe("plain plain plain refused refused refused");
      expect(await outcomes("postgres", `${ca}&sslcrl=${file("empty.crl")}`)).toBe("plain plain tls tls tls tls");
      expect(await outcomes("postgres", `${ca}&sslcrl=${file("server.crl")}`)).toBe(
        "plain plain plain refused refused refused",
      );
      expect(await outcomes("secure", ca)).toBe("refused tls tls tls tls tls");
      expect(await outcomes("clear", ca)).toBe("plain plain plain refused refused refused");
      expect(await outcomes("postgres", `host=${file("")}`)).toBe("plain plain plain plain plain plain");
    });

    test("the default is prefer, and the address comes before the variables and the default files", async () => {
      expect(await outcome("postgres", "")).toBe("tls");
      vi.stubEnv("PGSSLMODE", "verify-full");
      expect([await outcome("postgres", ""), await outcome("postgres", "sslmode=disable")]).toEqual([
        "refused",
        "plain",
      ]);
      const home = tempFolder();
      mkdirSync(join(home, ".postgresql"));
      copyFileSync(file("ca.crt"), join(home, ".postgresql/root.crt"));
      vi.stubEnv("HOME", home);
      expect(await outcome("postgres", "")).toBe("tls");
      vi.stubEnv("PGSSLROOTCERT", file("stranger.crt"));
      expect(await outcome("postgres", "")).toBe("refused");
    });

    test("a client certificate signs in", async () => {
      const cert = `sslcert=${file("certified.crt")}`;
      expect(await outcome("certified", "")).toBe("refused");
      expect(await outcome("certified", `${cert}&sslkey=${file("certified.key")}`)).toBe("tls");
      expect(await outcome("certified", `${cert}&sslkey=${file("locked.key")}&sslpassword=word`)).toBe("tls");
      expect(await refusalOf(`${db}?${cert}&sslkey=${file("locked.key")}`)).toContain("sslpassword");
    });

    test("a refusal names its cause", async () => {
      expect(await refusalOf(`${db}?sslmode=strict`)).toContain("is no sslmode");
      expect(await refusalOf(`${db}?sslrootcert=/absent.crt`)).toContain("/absent.crt cannot be read");
      expect(await refusalOf(`${db}?sslmode=verify-full`)).toMatch(/certificate.*Check sslmode, sslrootcert/);
      expect(await refusalOf(`${db.replace("postgres@", "secure@")}?sslmode=disable`)).toContain("no encryption");
    });
  });
});
