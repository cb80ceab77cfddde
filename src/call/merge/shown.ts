import { isRecord, own, textOf } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";
import { isMarkedFile } from "../../upstream/files/content.ts";

/** `body` without the values that came from a part of `record` which `visible` lacks. `changes` are the agent's own. */
function withoutWithheld(body: unknown, record: unknown, visible: unknown, changes: unknown): unknown {
  if (Array.isArray(body) && Array.isArray(record)) {
    const byId = new Map(
      (Array.isArray(changes) ? changes : []).filter(isRecord).map((change) => [String(change.id), change]),
    );
    const changeOf = (item: unknown) =>
      isRecord(item) && item.id !== undefined ? byId.get(String(item.id)) : undefined;
    // A merge keeps the record's items at their indexes, and adds new ones after them.
    return body.map((item, at) =>
      withoutWithheld(item, record[at], Array.isArray(visible) ? visible[at] : undefined, changeOf(record[at])),
    );
  }
  if (!isRecord(body) || !isRecord(record) || isMarkedFile(body)) return body;
  const fieldOf = (value: unknown, name: string) => (isRecord(value) ? own(value, name) : undefined);
  const entries = Object.entries(body).flatMap(([name, value]) => {
    const [before, shown, change] = [own(record, name), fieldOf(visible, name), fieldOf(changes, name)];
    const isWithheld = before !== undefined && shown === undefined && change === undefined;
    return isWithheld ? [] : [[name, withoutWithheld(value, before, shown, change)]];
  });
  return Object.fromEntries(entries);
}

/** The body as a page may show it. A merge carries fields over that configuration withholds from the author. */
export function shownBody({ input, merge }: Call): unknown {
  return merge ? withoutWithheld(input.body, merge.record, merge.visibleRecord, merge.changes) : input.body;
}

function scalarTexts(value: unknown): string[] {
  if (isRecord(value) || Array.isArray(value)) return Object.values(value).flatMap(scalarTexts);
  return value === null || value === "" || typeof value === "boolean" ? [] : [textOf(value)];
}

function missingFields(whole: unknown, shown: unknown, keys: string[]): { keys: string[]; value: unknown }[] {
  if (shown === undefined) return [{ keys, value: whole }];
  if (Array.isArray(whole) && Array.isArray(shown))
    return whole.flatMap((item, at) => missingFields(item, shown[at], keys));
  if (!isRecord(whole) || !isRecord(shown)) return [];
  return Object.entries(whole).flatMap(([name, value]) => missingFields(value, own(shown, name), [...keys, name]));
}

/**
 * The merged call, set up so that the upstream's reply cannot show the author the withheld fields that it carries. The
 * write's own `drop` is not enough: it may be set on the read only, and it does not reach into an error's text.
 */
export function withEchoesHidden(call: Call): Call {
  const withheld = missingFields(call.input.body, shownBody(call), []);
  if (!call.merge || withheld.length === 0) return call;
  // The reply may be the record itself, or wrap it.
  const paths = new Set(withheld.flatMap(({ keys }) => [keys.join("."), ["*", ...keys].join(".")]));
  const texts = new Set(withheld.flatMap(({ keys, value }) => [...keys.slice(-1), ...scalarTexts(value)]));
  return {
    ...call,
    settings: { ...call.settings, drop: [...(call.settings.drop ?? []), ...paths] },
    merge: { ...call.merge, withheldTexts: [...texts] },
  };
}
