import { expect, test } from "vitest";
import { parseDatabaseAddress, parseQueueAddress } from "./service-address.js";

test("a name keeps the parameters that lead to the server, and no secret", () => {
  const { name } = parseDatabaseAddress(
    "postgres:///crawl?host=/run/pg&password=hun@ter2&sslpassword=x&sslmode=disable",
  );
  expect(name).toBe("postgres:///crawl?host=/run/pg&sslmode=disable");
  expect(parseQueueAddress("redis://me:hunter2@queue?db=3").name).toBe("redis://me@queue?db=3");
});

test.each(["12/hunter2", "/hunter2", "12?hunter2", "12#hunter2", "hunter2%"])(
  "the bare password %s is refused, and not repeated",
  (password) => {
    const parse = () => parseQueueAddress(`redis://me:${password}@queue/1`);
    expect(parse).toThrow("percent-encoded");
    expect(parse).not.toThrow("hunter2");
  },
);
