import { type Document, isMap, isScalar, isSeq, type Pair, visit } from "yaml";

/** Put on an operation or a path item whose YAML was misread, with the reason. */
export const UNREADABLE = "x-monban-unreadable";

const pathsOf = (document: Document): Pair[] => {
  const paths = document.get("paths");
  return isMap(paths) ? paths.items : [];
};

/** Marks the operation around a YAML error, which may have swallowed a required parameter or `x-mcp: false`. */
export function markUnreadable(document: Document, offset: number, problem: string): void {
  const around = (pairs: Pair[]) =>
    pairs.find(({ value }) => isMap(value) && value.range && value.range[0] <= offset && offset < value.range[2])
      ?.value;
  const item = around(pathsOf(document));
  if (!isMap(item)) return;
  const operation = around(item.items);
  (isMap(operation) ? operation : item).set(UNREADABLE, problem);
}

// Losing one of these changes no call.
const PROSE_KEYS = /^(summary|description|title|examples?)$/;

/** The keys whose value is lost because the same map has the key again, with another value. */
export function overriddenKeys(document: Document): { key: string; offset: number }[] {
  const found: { key: string; offset: number }[] = [];
  const paths = document.get("paths");
  visit(document, {
    Pair: (_, { key }) => (/^examples?$/.test(String(key)) ? visit.SKIP : undefined),
    Map(_, map) {
      if (map === paths) return;
      const earlier = new Map<string, Pair>();
      for (const pair of map.items) {
        const key = String(pair.key);
        const first = earlier.get(key);
        earlier.set(key, pair);
        if (!first || !isScalar(first.key) || typeof first.key.value === "symbol" || PROSE_KEYS.test(key)) continue;
        if (String(first.value) !== String(pair.value)) found.push({ key, offset: first.key.range?.[0] ?? 0 });
      }
    },
  });
  return found;
}

/** A path that is written twice has the methods of both. */
export function joinRepeatedPaths(document: Document): void {
  const earlier = new Map<string, Pair[]>();
  for (const { key, value } of pathsOf(document)) {
    if (!isMap(value)) continue;
    value.items.unshift(...(earlier.get(String(key)) ?? []));
    earlier.set(String(key), value.items);
  }
}

/** Keeps the written text of a string schema's values. YAML would read an unquoted `01` or `1.10` as a number. */
export function keepNumberText(document: Document): void {
  visit(document, {
    Map(_, schema) {
      if (schema.get("type") !== "string") return;
      const given = ["enum", "const", "default", "example"].map((key) => schema.get(key, true));
      for (const node of given.flatMap((each) => (isSeq(each) ? each.items : [each])))
        if (isScalar(node) && ["number", "bigint"].includes(typeof node.value)) node.value = node.source;
    },
  });
}
