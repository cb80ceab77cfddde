import type { RequestContext } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { cut, sizeOf } from "../../call/shape/cut.ts";
import { applySelect } from "../../call/shape/select.ts";
import type { WriteDone } from "../../gateway/outcome.ts";
import { type Envelope, fits, type Result, serializeEnvelope } from "./envelope.ts";

const CUT_WARNING = "The write succeeded. Its reply was cut to fit; read the record to see all of it.";

/** A write cannot be run again with a better expression, so a `select` that fails leaves the whole reply. */
export function selectOrKeep(select: string, data: unknown): { data: unknown; warnings: string[] } {
  try {
    // A stored reply does not say which format it came in.
    const selected = applySelect(select, data, { mayBeXml: true });
    if (selected.matchedNothing) return { data, warnings: ["`select` matched nothing, so the whole reply is shown."] };
    return { data: selected.data, warnings: selected.warnings };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { data, warnings: [`The write succeeded, but its reply could not be shaped. ${error.message}`] };
  }
}

/** A write that succeeded is always `ok`, and has no `next`. */
export function writeResult({ gateway }: RequestContext, outcome: WriteDone): Result {
  const { select, tenant, source, blocks } = outcome;
  const selected = select && outcome.data !== undefined ? selectOrKeep(select, outcome.data) : undefined;
  const warnings = [...outcome.warnings, ...(selected?.warnings ?? [])];
  const envelope: Envelope = { outcome: "ok", warnings, tenant, data: selected ? selected.data : outcome.data, source };
  const limit = gateway.manifest.config.limits.resultBytes;
  if (!fits(serializeEnvelope(envelope), limit)) {
    warnings.push(CUT_WARNING);
    envelope.data = cut(envelope.data, [], limit - sizeOf({ ...envelope, data: null }))?.value;
  }
  return { envelope: { ...envelope, warnings: warnings.length > 0 ? warnings : undefined }, blocks };
}
