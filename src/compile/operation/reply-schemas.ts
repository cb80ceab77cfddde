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

/** Returns a function that gives the document's own object for any operation that was compiled from it. */
export function sourceFinder(bundle: Bundle): (operation: CompiledOperation) => unknown {
  const sources = new Map(entriesOf(bundle).entries.map(({ method, path, source }) => [`${method} ${path}`, source]));
  return ({ route, documentPath }) => sources.get(`${route.method} ${documentPath}`);
}

/** Returns a function that gives the reply schemas of any operation that was compiled from this document. */
export function replySchemaFinder(bundle: Bundle): (operation: CompiledOperation) => DocumentSchema[] {
  const sourceOf = sourceFinder(bundle);
  return (operation) => replySchemas(bundle, sourceOf(operation));
}

/** One body that an operation may answer with. Its schema is `{}` where the document gives none. */
export interface DeclaredReply extends DocumentSchema {
  /** As the document writes it: `404`, `4XX` or `default`. */
  status: string;
  mediaType: string;
}

/** Every reply of an operation, errors included. */
export function declaredReplies(bundle: Bundle, operation: unknown): DeclaredReply[] {
  return Object.entries(recordOf(bundle.tryFollow(operation).responses)).flatMap(([status, given]) => {
    const response = bundle.tryFollow(given);
    const content = Object.entries(recordOf(response.content));
    if (content.length === 0) return [{ bundle, status, mediaType: "*/*", schema: response.schema ?? {} }];
    return content.map(([mediaType, media]) => ({ bundle, status, mediaType, schema: recordOf(media).schema ?? {} }));
  });
}
