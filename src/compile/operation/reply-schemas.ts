import type { CompiledOperation } from "../compilation.ts";
import { recordOf } from "../document/parse.ts";
import type { Bundle } from "../document/references.ts";
import { entriesOf } from "./read.ts";
import { isJsonType } from "./reply.ts";

/** A schema as its document has it. The catalog's outline of a reply is cut short, so it cannot show an absence. */
export interface DocumentSchema {
  bundle: Bundle;
  schema: unknown;
}

/** The schemas of an operation's successful JSON replies. One that may hold anything is `{}`. */
function replySchemas(bundle: Bundle, operation: unknown): DocumentSchema[] {
  const responses = Object.entries(recordOf(bundle.tryFollow(operation).responses));
  const successes = responses.filter(([status]) => status.startsWith("2"));
  if (successes.length === 0) return [{ bundle, schema: {} }];
  return successes
    .filter(([status]) => status !== "204")
    .map(([, given]) => {
      const response = bundle.tryFollow(given);
      const json = Object.entries(recordOf(response.content)).filter(([type]) => isJsonType(type) || type === "*/*");
      return { bundle, schema: response.schema ?? { anyOf: json.map(([, media]) => recordOf(media).schema) } };
    });
}

/** Returns a function that gives the reply schemas of any operation that was compiled from this document. */
export function replySchemaFinder(bundle: Bundle): (operation: CompiledOperation) => DocumentSchema[] {
  const sources = new Map(entriesOf(bundle).entries.map(({ method, path, source }) => [`${method} ${path}`, source]));
  return ({ route, documentPath }) => replySchemas(bundle, sources.get(`${route.method} ${documentPath}`));
}
