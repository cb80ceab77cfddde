import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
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
