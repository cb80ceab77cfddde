import type { Step } from "../../audit/invocation.ts";
import { Failure } from "../../base/failure.ts";
import { canonicalJson, defined, parseJson } from "../../base/json.ts";
import { valueAt } from "../../base/paths.ts";
import type { Position } from "../../call/paging/position.ts";
import { NO_INPUT, withPlace } from "../../call/request/from-values.ts";
import type { PieceStart } from "../../call/shape/cut.ts";
import { keysOfPlace, parameterAt, schemaOfPlace } from "../../catalog/places.ts";
import type { Call, CallRequest } from "../../policy/call.ts";
import { seal, unseal } from "../../state/sealing.ts";

/** How the tool that was called can say "go on from here". */
export type Continuation =
  /** The tool can express any request, and `toArguments` gives its arguments for one. `cursorName` renames `cursor`. */
  | { toArguments(request: CallRequest): Record<string, unknown>; cursorName?: string }
  /** The tool can only repeat its arguments, so `cursor` must carry the whole position, the upstream's page included. */
  | { repeat: Record<string, unknown> };

/** What a `cursor` holds. It is sealed, so the agent cannot alter the position that the upstream gave. */
export interface CursorState {
  position?: Position;
  /** Inside a reply that was cut: where to go on, the size of a piece, how many pages it was, and its hash. */
  cut?: [at: PieceStart, bytes: number, pages: number, hash: string];
}

export type PieceCursorState = CursorState & Required<Pick<CursorState, "cut">>;

/** What a cursor is bound to: it opens only for the same user, request and tenant. */
export const cursorScope = ({ caller }: Step, { service, route, input, request, tenant }: Call) =>
  canonicalJson([
    "cursor",
    caller.userId,
    service.name,
    route.method,
    route.path,
    input,
    request.select,
    request.narrow,
    tenant?.id,
  ]);

export async function openCursor(step: Step, call: Call): Promise<CursorState> {
  const { cursor } = call.request;
  if (!cursor) return {};
  const text = await unseal(step.gateway.env, cursorScope(step, call), cursor);
  if (text !== undefined) return parseJson(text) as CursorState;
  throw new Failure(
    "schema_validation",
    "Nothing was sent: this cursor belongs to another call or tenant. Pass `next` back unchanged, or start again without a cursor.",
    {
      issues: [{ path: "cursor", code: "cursor" }],
    },
  );
}

/** The arguments that can name the call's tenant, so that a switch elsewhere cannot redirect the next one. */
function tenantArguments({ operation, schemas, input }: Call) {
  const isOpen = (place: string) =>
    !(parameterAt(operation, place) ?? schemaOfPlace(operation, schemas, place))?.supplied;
  const tenantPlaces = (operation.tenantPlaces ?? []).filter((place) => !place.startsWith("path.") && isOpen(place));
  return tenantPlaces
    .map((place) => [place, valueAt(input, keysOfPlace(place))] as const)
    .filter(([, id]) => id !== undefined);
}

/** The request with these places set, and its tenant named. */
function requestAt(call: Call, position: Position): CallRequest {
  const { request, input } = call;
  const start = {
    ...NO_INPUT,
    query: request.query,
    cookies: request.cookies ?? {},
    // A tool without a `cookies` argument takes cookies among its headers.
    headers:
      Object.keys(request.headers as object).length > 0
        ? { ...input.headers, ...(!request.cookies && input.cookies) }
        : {},
    body: request.body,
  } as Call["input"];
  const { query, headers, cookies, body } = [...tenantArguments(call), ...Object.entries(position)].reduce(
    (all, [place, value]) => withPlace(all, place, value),
    start,
  );
  const unlessEmpty = (values: Record<string, unknown>) => (Object.keys(values).length > 0 ? values : undefined);
  return {
    ...request,
    path: request.template ? call.path : request.path,
    query: unlessEmpty(query),
    headers: unlessEmpty(headers),
    cookies: unlessEmpty(cookies),
    body,
    cursor: undefined,
  };
}

/** The arguments that go on from `cursorState`: plain ones where the tool can say the position, and otherwise a cursor. */
export async function nextArguments(
  step: Step,
  call: Call,
  continuation: Continuation,
  cursorState: CursorState,
): Promise<Record<string, unknown>> {
  const { operation, schemas } = call;
  const { position = {} } = cursorState;
  const isArgument = (place: string) => {
    const holder = parameterAt(operation, place) ?? schemaOfPlace(operation, schemas, place);
    return holder !== undefined && !holder.supplied;
  };
  // If no argument can name the tenant, use a cursor, because a cursor opens only for the tenant that it was made for.
  const inPath = !call.request.template && operation.tenantPlaces?.some((place) => place.startsWith("path."));
  const namesTenant = !call.tenant || inPath || tenantArguments(call).length > 0;
  if ("toArguments" in continuation && !cursorState.cut && namesTenant && Object.keys(position).every(isArgument))
    return defined(continuation.toArguments(requestAt(call, position)));
  const cursor = await seal(step.gateway.env, cursorScope(step, call), JSON.stringify(cursorState));
  if ("repeat" in continuation) return defined({ ...continuation.repeat, cursor });
  return defined({ ...continuation.toArguments(requestAt(call, {})), [continuation.cursorName ?? "cursor"]: cursor });
}
