import { type Document, isMap, isScalar, isSeq, type Pair, visit } from "yaml";

/** Put on an operation or a path item whose YAML was misread, with the reason. */
export const UNREADABLE = "x-monban-unreadable";

const pathsOf = (document: Document): Pair[] => {
  const paths = document.get("paths");
  return isMap(paths) ? paths.items : [];
};

/** An error can swallow the lines after it, such as a required parameter or `x-mcp: false`. */
export function markUnreadable(document: Document, offset: number, problem: string): void {
  const around = (pairs: Pair[]) =>
    pairs.find(({ value }) => isMap(value) && value.range && value.range[0] <= offset && offset < value.range[2])
      ?.value;
  const item = around(pathsOf(document));
  if (!isMap(item)) return;
  const operation = around(item.items);
  (isMap(operation) ? operation : item).set(UNREADABLE, problem);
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

/** YAML reads an unquoted `01` or `1.10` as a number, which for a string is another value. */
export function keepSpellings(document: Document): void {
  visit(document, {
    Map(_, schema) {
      if (schema.get("type") !== "string") return;
      const given = ["enum", "const", "default", "example"].map((key) => schema.get(key, true));
      for (const node of given.flatMap((each) => (isSeq(each) ? each.items : [each])))
        if (isScalar(node) && ["number", "bigint"].includes(typeof node.value)) node.value = node.source;
    },
  });
}
