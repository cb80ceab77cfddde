import { evaluateOrNull, isBlank } from "../../base/expression.ts";
import { textOf } from "../../base/json.ts";
import { escapeAll } from "../../catalog/parameter-styles.ts";
import { TEMPLATE_VALUE } from "../../config/common.ts";
import type { Call } from "../../policy/call.ts";
import type { Reply } from "../../upstream/decode/classify.ts";
import type { FileDescription } from "../files/deliver.ts";
import type { ReplyDetails } from "./reply-details.ts";

/** Where an answer came from, and when. */
export interface Source extends ReplyDetails {
  url?: string;
  retrievedAt: string;
  asOf?: Record<string, unknown>;
  attribution?: string;
  /** A page for people. */
  link?: string;
  /** The files of an MCP tool's result that were too large to follow it as blocks. */
  files?: FileDescription[];
}

const MAX_TIME_LENGTH = 300;

export function sourceOf({ settings, input, request, tenant }: Call, reply: Reply, data: unknown): Source {
  const source: Source = { url: request.narrow ? undefined : reply.url, retrievedAt: reply.retrievedAt };
  if (!settings.source) return source;
  const { attribution, asOf = {}, link } = settings.source;
  const find = (expression: string) => evaluateOrNull(expression, data, { ...input, tenant });
  const times = Object.entries(asOf).map(([name, expression]) => [name, find(expression)] as const);
  const known = times.filter(([, value]) => !isBlank(value) && textOf(value).length <= MAX_TIME_LENGTH);
  let whole = true;
  const filled = link?.replace(TEMPLATE_VALUE, (_, expression: string) => {
    const value = find(expression);
    whole &&= !isBlank(value);
    return escapeAll(textOf(value).slice(0, MAX_TIME_LENGTH));
  });
  return {
    ...source,
    asOf: known.length > 0 ? Object.fromEntries(known) : undefined,
    attribution,
    link: whole ? filled : undefined,
  };
}
