import { XMLParser, XMLValidator } from "fast-xml-parser";
import { isRecord, mapValues } from "../../base/json.ts";

const MAX_DEPTH = 200;
const [TEXT, CDATA, ATTRIBUTES] = ["#text", "#cdata", ":@"];

/** A node as the parser gives it in document order: text, or one name with its children, beside its attributes. */
type XmlNode = Record<string, unknown>;

export interface XmlOptions {
  /** Elements that are lists even when there is one. */
  arrays: string[];
  /** Elements that configuration drops. Their text stays out of their parent's. */
  dropped: string[];
}

export interface XmlDocument {
  data: unknown;
  /** The names of possible rows that stood alone somewhere, and so did not become a list. */
  singleElements: Set<string>;
}

const PARSER_OPTIONS = {
  preserveOrder: true,
  trimValues: false,
  parseTagValue: false,
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  cdataPropName: CDATA,
  ignoreDeclaration: true,
  ignorePiTags: true,
  htmlEntities: true,
  maxNestedTags: MAX_DEPTH,
};

function nameOf(node: XmlNode): string {
  for (const key in node) if (key !== ATTRIBUTES) return key;
  return TEXT;
}

/** All the text in these nodes and below them, in reading order. */
function textIn(nodes: XmlNode[], dropped: string[]): string {
  let text = "";
  for (const node of nodes) {
    const name = nameOf(node);
    if (name === TEXT) text += node[TEXT];
    else if (!dropped.includes(name)) text += textIn(node[name] as XmlNode[], dropped);
  }
  return text;
}

function convert(children: XmlNode[], attributes: XmlNode | undefined, options: XmlOptions, singles: Set<string>) {
  const [first] = children;
  if (!attributes && children.length === 1 && first && TEXT in first) return (first[TEXT] as string).trim();

  const elements = new Map<string, unknown[]>();
  let plainText = "";
  let cdata = "";
  for (const child of children) {
    const name = nameOf(child);
    if (name === TEXT) plainText ||= (child[TEXT] as string).trim();
    else if (name === CDATA) cdata += textIn(child[CDATA] as XmlNode[], []);
    else {
      const value = convert(child[name] as XmlNode[], child[ATTRIBUTES] as XmlNode | undefined, options, singles);
      // The one `id` in `ids` is a row too, though it is only text.
      if (isRecord(value) && name.endsWith("s") && typeof value[name.slice(0, -1)] === "string")
        singles.add(name.slice(0, -1));
      const siblings = elements.get(name);
      if (siblings) siblings.push(value);
      else elements.set(name, [value]);
    }
  }
  // CDATA that stands alone keeps its own spaces, without the indentation around it.
  const isOnlyCdata = plainText === "" && (cdata === "" || elements.size === 0);
  const text = isOnlyCdata ? cdata : textIn(children, options.dropped).trim();
  if (elements.size === 0 && !attributes) return text;

  const fields: Record<string, unknown> = {};
  for (const [name, values] of elements) {
    const isList = values.length > 1 || options.arrays.includes(name);
    fields[name] = isList ? values : values[0];
    if (!isList && typeof values[0] === "object") singles.add(name);
  }
  if (text !== "") fields[TEXT] = text;
  for (const name in attributes) fields[name] = (attributes[name] as string).trim();
  return fields;
}

/**
 * XML as JSON whose values stay text, with attributes as `@name`. Where an element mixes text and elements, `#text` is
 * all of it in reading order. Throws if the document is not well formed.
 */
export function parseXml(text: string, options: XmlOptions): XmlDocument {
  // The parser alone reads a document that was cut short as if it were whole.
  if (text.includes("<!ENTITY") || XMLValidator.validate(text) !== true) throw new SyntaxError("Malformed XML");
  const singleElements = new Set<string>();
  const nodes = new XMLParser(PARSER_OPTIONS).parse(text);
  return { data: convert(nodes, undefined, options, singleElements), singleElements };
}

/** The encoding that the XML declaration names. A declaration that reads as ASCII cannot truly be in UTF-16. */
export function declaredEncoding(bytes: Uint8Array): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 200));
  const encoding = /^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)/.exec(start)?.[1];
  return encoding && /^utf-?16/i.test(encoding) ? "utf-8" : encoding;
}

// A name that is indexed or projected (`item[`), ends a function's argument (`length(r.item)`), or is piped into one.
const LIST_USES = [
  /([\w:.-]+)"?\s*\[/g,
  /\b(?:length|sort_by|max_by|min_by|group_by|reverse)\(([^(),]*)/g,
  /([\w:.-]+)"?\s*\|\s*(?:\[\s*[\d?*:\]-]|length\(\s*@\s*\))/g,
];

/** The element names that a JMESPath expression treats as lists. */
export function namesUsedAsLists(expression: string): string[] {
  const paths = LIST_USES.flatMap((pattern) => Array.from(expression.matchAll(pattern), ([, path = ""]) => path));
  return [...new Set(paths.flatMap((path) => /([\w:-]+)"?\s*$/.exec(path)?.[1] ?? []))];
}

/** A copy in which each object under one of `names` is a list of one, as it would be if it had a sibling. */
export function withRowsAsLists(value: unknown, names: string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => withRowsAsLists(item, names));
  if (!isRecord(value)) return value;
  return mapValues(value, (item, key) => withRowsAsLists(names.includes(key) && isRecord(item) ? [item] : item, names));
}
