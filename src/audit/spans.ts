import type { AuditRecord } from "../base/audit-record.ts";
import { VERSION } from "../base/version.ts";
import type { Step } from "./invocation.ts";

// https://opentelemetry.io/docs/specs/otlp/#json-protobuf-encoding
const KIND = { server: 2, client: 3 };
const STATUS = { unset: { code: 0 }, error: { code: 2 } };

type Attributes = Record<string, string | number | undefined>;

function attributes(values: Attributes) {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value: typeof value === "number" ? { intValue: String(value) } : { stringValue: value },
    }));
}

const interval = (start: number, durationMs = 0) => ({
  startTimeUnixNano: `${start}000000`,
  endTimeUnixNano: `${start + durationMs}000000`,
});

/** One span for the tool call and one under it for each upstream request. */
export function spansOf(
  { gateway, invocation: { trace, requests }, startedAt }: Step,
  record: AuditRecord,
  failed: boolean,
): object[] {
  const { labels } = gateway.manifest.config.telemetry;
  const common = { traceId: trace.traceId, traceState: trace.state };
  const call = {
    ...common,
    ...interval(startedAt, record.durationMs),
    spanId: trace.spanId,
    parentSpanId: trace.parentId,
    name: `tools/call ${record.tool}`,
    kind: KIND.server,
    status: failed ? STATUS.error : STATUS.unset,
    attributes: attributes({
      ...labels,
      "mcp.method.name": "tools/call",
      "gen_ai.tool.name": record.tool,
      "gen_ai.tool.call.id": record.toolUseId,
      "enduser.id": record.userId,
      "error.type": failed ? record.outcome : undefined,
      "monban.server": record.server,
      "monban.tenant": record.tenant,
      "monban.outcome": record.outcome,
      "monban.correlation_id": record.correlationId,
    }),
  };
  const upstreamSpans = requests.map(({ service, route, status, spanId, startedAt, durationMs }) => ({
    ...common,
    ...interval(startedAt, durationMs),
    spanId,
    parentSpanId: trace.spanId,
    name: route,
    kind: KIND.client,
    status: status === undefined || status >= 400 ? STATUS.error : STATUS.unset,
    attributes: attributes({
      ...labels,
      "http.request.method": route.slice(0, route.indexOf(" ")),
      "url.template": route.slice(route.indexOf(" ") + 1),
      "http.response.status_code": status,
      "monban.service": service,
    }),
  }));
  return [call, ...upstreamSpans];
}

export function exportRequest(spans: object[]): string {
  const resource = { attributes: attributes({ "service.name": "monban", "service.version": VERSION }) };
  return JSON.stringify({
    resourceSpans: [{ resource, scopeSpans: [{ scope: { name: "monban", version: VERSION }, spans }] }],
  });
}
