import { readRequestBody } from "@modelcontextprotocol/server";
import { parseJson } from "../base/json.ts";

const MAX_BYTES = 4 * 1024 * 1024;
const READ_TIMEOUT_MS = 15_000;

const INVALID_REQUEST = -32600;
const PARSE_ERROR = -32700;

export function protocolError(status: number, code: number, message: string): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status });
}

async function readText(request: Request): Promise<string | Response> {
  const declaredLength = Number(request.headers.get("content-length") ?? Number.NaN);
  // The runtime enforces Content-Length, so a body that declares a small one is safe to read at once, which is faster.
  if (declaredLength <= MAX_BYTES) return request.text();
  const body = await readRequestBody(request, MAX_BYTES);
  if (!body.tooLarge) return body.text;
  return protocolError(413, INVALID_REQUEST, "A request may hold 4 MiB. Send a large file through an upload link.");
}

/** The body of a POST, parsed without rounding large integers, or the error response to send. */
export async function readMessage(request: Request): Promise<{ message: unknown } | Response> {
  const timeout = Promise.withResolvers<Response>();
  const timer = setTimeout(
    () =>
      timeout.resolve(
        protocolError(408, INVALID_REQUEST, "The request's body took over 15 s to arrive. Send it again."),
      ),
    READ_TIMEOUT_MS,
  );
  try {
    const text = await Promise.race([readText(request), timeout.promise]);
    return typeof text === "string" ? { message: parseJson(text) } : text;
  } catch {
    return protocolError(400, PARSE_ERROR, "The request's body is not JSON, is cut short, or is nested too deeply.");
  } finally {
    clearTimeout(timer);
  }
}
