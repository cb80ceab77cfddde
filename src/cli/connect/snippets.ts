import { claudeCodeLine, codexLines, type Endpoint, mcpJson } from "../../catalog/connecting.ts";

export interface EndpointWithTools extends Endpoint {
  tools: string[];
}

/** `text` is what to paste, and is all that goes to stdout. `steps` says where to paste it. */
export interface Snippet {
  steps: string;
  text: string;
}

const CONNECTOR_BETA = "mcp-client-2026-11-21";
const TOKEN = "YOUR_AGENT_TOKEN";
const TOKEN_STEP = `Replace ${TOKEN} with a token from "npx --no monban token create" or the account page.`;

const json = (value: unknown) => JSON.stringify(value, null, 2);
const urls = (endpoints: Endpoint[]) => endpoints.map(({ url }) => url).join("\n");

const claude = (endpoints: Endpoint[]): Snippet => ({
  steps: "In claude.ai or Claude Desktop, open Settings > Connectors > Add custom connector, paste a URL, and sign in.",
  text: urls(endpoints),
});

/** Clients that sign in by themselves, through OAuth. */
export const OAUTH_CLIENTS: Record<string, (endpoints: Endpoint[]) => Snippet> = {
  claude,
  "claude-desktop": claude,
  "claude-code": (endpoints) => ({
    steps: "Run this, then /mcp in Claude Code to sign in.",
    text: endpoints.map(claudeCodeLine).join("\n"),
  }),
  codex: (endpoints) => ({
    steps: "Run this; the second line signs in.",
    text: endpoints.map(codexLines).join("\n"),
  }),
  cursor: (endpoints) => ({
    steps: "Put this in .cursor/mcp.json, or ~/.cursor/mcp.json for every project.",
    text: json({ mcpServers: Object.fromEntries(endpoints.map(({ name, url }) => [name, { url }])) }),
  }),
  vscode: (endpoints) => ({ steps: "Put this in .mcp.json at the root of the workspace.", text: mcpJson(endpoints) }),
  chatgpt: (endpoints) => ({
    steps: "In ChatGPT, switch on developer mode, create an app with a URL as its MCP server, and choose OAuth.",
    text: urls(endpoints),
  }),
};

/** APIs that are given a token and a list of tools. */
export const TOKEN_CLIENTS: Record<string, (endpoints: EndpointWithTools[]) => Snippet> = {
  "messages-api": (endpoints) => ({
    steps: `Add this to client.beta.messages.create(). Over plain HTTP, leave "betas" out and send the header "anthropic-beta: ${CONNECTOR_BETA}".\n${TOKEN_STEP}`,
    text: json({
      betas: [CONNECTOR_BETA],
      mcp_servers: endpoints.map(({ name, url }) => ({ type: "url", name, url, authorization_token: TOKEN })),
      tools: endpoints.map(({ name, tools }) => ({
        type: "mcp_toolset",
        mcp_server_name: name,
        default_config: { enabled: false },
        configs: Object.fromEntries(tools.map((tool) => [tool, { enabled: true }])),
      })),
    }),
  }),
  "responses-api": (endpoints) => ({
    steps: `Add this to client.responses.create().\n${TOKEN_STEP}`,
    text: json({
      tools: endpoints.map(({ name, url, tools }) => ({
        type: "mcp",
        server_label: name,
        server_url: url,
        authorization: TOKEN,
        allowed_tools: tools,
      })),
    }),
  }),
};
