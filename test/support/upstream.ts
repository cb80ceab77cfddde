import { once } from "node:events";
import { createServer } from "node:http";

/**
 * A loopback server. `answer(request, response)` returns `{ status, headers, body }`, or nothing once it has taken
 * the response over. Assign `upstream.answer` to change it; `upstream.requests` records what arrived.
 */
export async function startUpstream(answer = () => ({ body: { ok: true } })) {
  const server = createServer(async (incoming, response) => {
    const bytes = Buffer.concat(await incoming.toArray().catch(() => []));
    const { method, headers, url: rawUrl } = incoming;
    const request = { method, headers, rawUrl, url: new URL(rawUrl, upstream.origin), bytes, text: bytes.toString() };
    upstream.requests.push(request);
    const reply = await upstream.answer(request, response);
    if (!reply) return;
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(
      typeof reply.body === "string" || reply.body instanceof Uint8Array ? reply.body : JSON.stringify(reply.body),
    );
  });
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const upstream = {
    origin: `http://127.0.0.1:${server.address().port}`,
    requests: [],
    answer,
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
  return upstream;
}
