import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { AccessRequestStore } from "../../src/state/stores/access-requests.ts";
import { Store } from "../../src/state/stores/store.ts";

const FIRST = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')";
const SECOND = "ALTER TABLE notes ADD COLUMN size INTEGER DEFAULT 4";
const inObject = (name, body) => runInDurableObject(env.USERS.getByName(name), (_, state) => body(state));

test("a store runs each migration once and keeps its rows", () =>
  inObject("migrates", (state) => {
    for (const migrations of [[FIRST], [FIRST], [FIRST, SECOND]]) new Store(state, env, "notes", migrations);
    expect(state.storage.sql.exec("SELECT * FROM notes").toArray()).toEqual([{ text: "kept", size: 4 }]);
  }));

test("a store refuses tables that a newer version wrote", () =>
  inObject("newer", (state) => {
    new Store(state, env, "notes", [FIRST, SECOND]);
    expect(() => new Store(state, env, "notes", [FIRST])).toThrow(/newer monban/);
  }));

test("only 50 requests for access wait at once, and each expires after 7 days, even if it was declined", () =>
  inObject("requests", async (state) => {
    const store = new AccessRequestStore(state, env);
    const ask = (number) => store.add({ line: `staff:${number}`, name: "", note: "" });
    for (let number = 0; number < 50; number++) await ask(number);
    expect(await ask(50)).toBe("full");
    store.decline("staff:0");
    expect([await ask(0), await ask(50)]).toEqual(["known", "added"]);

    vi.setSystemTime(Date.now() + 7 * 86_400_000 + 1);
    onTestFinished(() => vi.useRealTimers());
    expect([store.waiting(), await ask(0)]).toEqual([[], "added"]);
  }));
