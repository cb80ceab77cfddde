// Checks `outcomes` and `xmlArrays`, which also concern errors and replies that are not JSON.
import type { OutcomeRule } from "../../config/results.ts";
import type { Compilation } from "../compilation.ts";
import type { KeyPath } from "../config/layer.ts";
import type { DocumentSchema } from "../operation/reply-schemas.ts";
import { type CheckedOperation, didYouMean, NameChecker, warnAt } from "./checker.ts";
import { findUnknownElement } from "./reply-fields.ts";

/** Whether two statuses, each a number or a class such as `4xx`, can be the same. */
function overlap(a: string, b: string): boolean {
  return a === b || (/xx$/i.test(a) || /xx$/i.test(b) ? a[0] === b[0] : false);
}

/** The bodies that a rule may meet. Documents leave errors out, so a status that is not declared may hold anything. */
function repliesUnder({ status }: OutcomeRule, operation: CheckedOperation): DocumentSchema[] {
  const all = operation.allReplies();
  const anything = all.slice(0, 1).map(({ bundle }) => ({ bundle, schema: {} }));
  // The names in XML differ from its schema's, by the root element and the marks on attributes.
  if (all.some(({ mediaType }) => mediaType.includes("xml"))) return anything;
  if (status === undefined) return [...all, ...anything];
  return [status].flat().flatMap((wanted): DocumentSchema[] => {
    const declared = all.filter((reply) => overlap(reply.status, String(wanted)));
    const fallback = all.filter((reply) => reply.status === "default");
    return declared.length > 0 ? declared : fallback.length > 0 ? fallback : anything;
  });
}

export function checkOutcomes(
  compilation: Compilation,
  path: KeyPath,
  rules: OutcomeRule[],
  operations: CheckedOperation[],
): void {
  for (const [index, rule] of rules.entries()) {
    const replies = rule.when ? operations.flatMap((operation) => repliesUnder(rule, operation)) : [];
    const check = new NameChecker(compilation, [...path, "outcomes", index], operations, replies);
    check.replyExpression(["when"], rule.when);
    if (rule.outcome === "empty" && operations.every(({ route }) => route.effect === "write"))
      check.warn(["outcome"], "it applies only to writes, which are never `empty`. Correct or remove it.");
  }
}

export function checkXmlArrays(
  compilation: Compilation,
  path: KeyPath,
  names: string[],
  operations: CheckedOperation[],
): void {
  if (names.length === 0) return;
  const successes = operations.flatMap((each) => each.allReplies()).filter(({ status }) => /^(2|default)/.test(status));
  const mayBeXml = successes.filter(({ mediaType }) => /xml|\*/.test(mediaType));
  for (const [index, name] of names.entries()) {
    const warn = (message: string) => warnAt(compilation, [...path, "xmlArrays", index], message);
    if (successes.length > 0 && mayBeXml.length === 0) {
      warn("no operation that it applies to answers in XML. Remove it, or declare XML in an overlay.");
      continue;
    }
    const mismatch = mayBeXml.length > 0 && findUnknownElement(mayBeXml, name);
    if (mismatch)
      warn(
        `no reply that it applies to has the element "${name}". ${didYouMean(mismatch.name, mismatch.suggestion ? [mismatch.suggestion] : [])}`,
      );
  }
}
