import { isRecord, own } from "../../base/json.ts";
import type { Call } from "../../policy/call.ts";
import { isMarkedFile } from "../../upstream/files/content.ts";

/** `body` without the values that came from a part of `record` which `visible` lacks. `changes` are the agent's own. */
function withoutWithheld(body: unknown, record: unknown, visible: unknown, changes: unknown): unknown {
  if (Array.isArray(body) && Array.isArray(record)) {
    const changeOf = (item: unknown) =>
      Array.isArray(changes) && isRecord(item)
        ? changes.find((change) => isRecord(change) && String(change.id) === String(item.id))
        : undefined;
    // A merge keeps the record's items in their places, and adds new ones after them.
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
