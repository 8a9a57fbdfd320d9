import { expect, test } from "vitest";
import { InputError } from "../../model/errors.js";
import { migrate, openDatabase } from "./database.js";

const STEPS = ["CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')", "ALTER TABLE notes ADD stars DEFAULT 3"];

function databaseAfter(steps) {
  const database = openDatabase(":memory:");
  migrate(database, steps);
  return database;
}

test("takes only the steps that a database lacks", () => {
  const database = databaseAfter(STEPS.slice(0, 1));
  migrate(database, STEPS);
  migrate(database, STEPS);
  expect(database.prepare("SELECT * FROM notes").all()).toEqual([{ text: "kept", stars: 3 }]);
});

test("a step that fails leaves the format before it whole", () => {
  const database = databaseAfter(STEPS);
  expect(() => migrate(database, [...STEPS, "DELETE FROM notes; SELECT * FROM nowhere"])).toThrow(/nowhere/);
  expect(database.pragma("user_version", { simple: true })).toBe(2);
  expect(database.prepare("SELECT * FROM notes").all()).toHaveLength(1);
});

test("a newer format is refused by name", () => {
  expect(() => migrate(databaseAfter(STEPS), STEPS.slice(0, 1))).toThrow(/format 2.*up to 1.*Upgrade/);
});

test("another program's database is left as it is", () => {
  const database = openDatabase(":memory:").exec("CREATE TABLE recipes (name)");
  expect(() => migrate(database, STEPS)).toThrow(InputError);
  expect(database.prepare("SELECT name FROM sqlite_schema").pluck().all()).toEqual(["recipes"]);
});
