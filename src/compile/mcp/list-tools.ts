import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { z } from "zod";
import { defined, nestsDeeperThan } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { VERSION } from "../../base/version.ts";
import type { ToolList } from "../lock-file.ts";
import { guardedFetch, printableMessage } from "./fetch.ts";

/** The server answered 401. */
export class SignInRequired extends UserError {
  /** The answer points to OAuth metadata, as that of an MCP server with its own sign-in does. */
  namesMetadata = false;
}

const MAX_PAGES = 200;
const MAX_LIST_LENGTH = 16_000_000;
const MAX_LEVELS = 100;
const MIN_SECRET_LENGTH = 8;
const PINNED_KEYS = ["name", "title", "description", "annotations", "execution", "inputSchema", "outputSchema"];

const page = z.object({ tools: z.array(z.record(z.string(), z.unknown())), nextCursor: z.string().nullish() });

async function allTools(client: Client, url: string): Promise<ToolList["tools"]> {
  const tools: ToolList["tools"] = [];
  const cursors = new Set<string>();
  let cursor: string | undefined;
  let length = 0;
  do {
    const found = await client.request({ method: "tools/list", params: cursor ? { cursor } : {} }, page);
    if (nestsDeeperThan(found.tools, MAX_LEVELS))
      throw new UserError(`${url} has a tool whose schema nests over ${MAX_LEVELS} levels. Ask its owner to use $ref.`);
    length += JSON.stringify(found.tools).length;
    cursor = found.nextCursor || undefined;
    if (length > MAX_LIST_LENGTH || (cursor && (cursors.has(cursor) || cursors.size >= MAX_PAGES)))
      throw new UserError(
        `The tool list of ${url} repeats itself, or passes ${MAX_PAGES} pages or 16 MB. Tell its owner.`,
      );
    if (cursor) cursors.add(cursor);
    tools.push(...found.tools.map((tool) => defined(Object.fromEntries(PINNED_KEYS.map((key) => [key, tool[key]])))));
  } while (cursor);
  // Servers need not keep their order, and a new order is no change.
  return tools.sort((a, b) => Number(String(a.name) > String(b.name)) - Number(String(a.name) < String(b.name)));
}

function refusalOf(url: string, { status, headers }: Response): UserError | undefined {
  const answered = `${url} answered HTTP ${status}`;
  if (status === 401) {
    const error = new SignInRequired(
      `${answered}. Give a credential in \`specHeaders\` to list its tools. If it uses MCP's own OAuth, give the service a credential with \`type: oauth2\` and \`discover: true\`.`,
    );
    error.namesMetadata = /resource_metadata=/.test(headers.get("www-authenticate") ?? "");
    return error;
  }
  if (status === 403) return new UserError(`${answered}. Check the credential in \`specHeaders\`, and its rights.`);
  if (status >= 300 && status < 400) return new UserError(`${answered}, a redirect. Give the final URL.`);
  return undefined;
}

/** Connects in whichever protocol era the server prefers, and reads every page of its tool list. */
export async function listTools(
  url: string,
  origins: Record<string, string>,
  secretHeaders: Record<string, string>,
): Promise<ToolList> {
  const secrets = Object.values(secretHeaders)
    .map((value) => value.replace(/^\w+ /, ""))
    .filter(({ length }) => length >= MIN_SECRET_LENGTH);
  // The client wraps what its fetch throws, so the cause is kept here.
  let cause: unknown;
  async function send(target: string | URL, init: RequestInit = {}): Promise<Response> {
    // The client opens a stream for notifications, which a listing has no use for.
    if (init.method === "GET") return new Response(null, { status: 405 });
    try {
      const headers = { ...Object.fromEntries(new Headers(init.headers)), ...secretHeaders };
      const response = await guardedFetch(origins)(target, { ...init, headers });
      const refusal = refusalOf(url, response);
      if (!refusal) return response;
      await response.body?.cancel();
      throw refusal;
    } catch (error) {
      cause = error;
      throw error;
    }
  }

  const client = new Client({ name: "monban", version: VERSION }, { versionNegotiation: { mode: "auto" } });
  const transport = new StreamableHTTPClientTransport(new URL(url), { fetch: send });
  try {
    await client.connect(transport);
    const capabilities: Record<string, unknown> = client.getServerCapabilities() ?? {};
    const info = client.getServerVersion();
    const list = {
      protocolVersion: String(client.getNegotiatedProtocolVersion()),
      title: info?.title ?? info?.name,
      alsoOffers: ["resources", "prompts"].filter((kind) => capabilities[kind]),
      tools: await allTools(client, url),
    };
    if (secrets.some((secret) => JSON.stringify(list).includes(secret)))
      throw new UserError(
        `The tool list of ${url} holds the credential that listed it, so it is not pinned. Tell its owner.`,
      );
    return list;
  } catch (error) {
    const known = [error, cause].find((each) => each instanceof UserError);
    if (known) throw known;
    const said = secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), (error as Error).message);
    const shown = printableMessage(said);
    throw new UserError(
      `${url} did not list its tools (${shown}). Give the URL of an MCP server's Streamable HTTP endpoint.`,
    );
  } finally {
    await transport.terminateSession().catch(() => {});
    await client.close();
  }
}
