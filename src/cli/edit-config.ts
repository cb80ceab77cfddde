// Edits the text of monban.yaml, leaving its comments and layout as they are.
import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, isScalar, parseDocument, stringify } from "yaml";
import { valueAt, withValueAt } from "../base/paths.ts";

const read = (text: string) => parseDocument(text, { merge: true });

function asJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Writes a new entry as lines at the end of the deepest block map along `keys`, or returns undefined if there is none. */
function withLinesAdded(text: string, keys: string[], value: unknown): string | undefined {
  let map: unknown = read(text).contents;
  let depth = 0;
  while (isMap(map) && depth < keys.length && map.has(keys[depth])) map = map.get(keys[depth++], true);
  if (!isMap(map) || map.flow || depth === keys.length) return undefined;
  const [first, last] = [map.items[0]?.key, map.items.at(-1)?.value];
  if (!isScalar(first) || !first.range || !isNode(last) || !last.range) return undefined;

  const column = first.range[0] - (text.lastIndexOf("\n", first.range[0]) + 1);
  const entry = stringify(withValueAt({}, keys.slice(depth), value), {
    lineWidth: 0,
    indent: (depth === 1 && column) || 2,
  });
  const end = text.indexOf("\n", last.range[1] - 1) + 1;
  return `${text.slice(0, end)}${entry.replace(/^(?=.)/gm, " ".repeat(column))}${text.slice(end)}`;
}

function withYamlValue(text: string, keys: string[], value: unknown): string {
  const document = read(text);
  const expected = withValueAt(document.toJS() ?? {}, keys, value);
  const edited = withLinesAdded(text.endsWith("\n") ? text : `${text}\n`, keys, value);
  if (edited && read(edited).errors.length === 0 && isDeepStrictEqual(read(edited).toJS(), expected)) return edited;

  // The library keeps comments too, but writes the whole file in its own layout.
  const section = keys.slice(0, 1);
  if (isMap(document.getIn(section, true))) document.setIn(keys, document.createNode(value));
  else document.setIn(section, document.createNode(valueAt(expected, section)));
  return document.toString({ lineWidth: 0 });
}

/** `text` with `value` at `keys`. JSON stays JSON, and a byte order mark and CRLF line ends stay too. */
export function withConfigValue(text: string, keys: string[], value: unknown): string {
  const mark = text.startsWith("\ufeff") ? "\ufeff" : "";
  const plain = text.slice(mark.length).replaceAll("\r\n", "\n");
  const data = JSON.parse(JSON.stringify(value));
  const json = asJson(plain);
  const edited = json
    ? `${JSON.stringify(withValueAt(json, keys, data), null, 2)}\n`
    : withYamlValue(plain, keys, data);
  return mark + (text.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited);
}
