import { Hono } from "hono";
import { html } from "hono/html";
import { claudeCodeLine, codexLines, endpointOf, mcpJson } from "../../catalog/connecting.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import type { PageContext, PageEnv } from "../context.ts";
import { wording } from "../language.ts";
import { renderPage } from "../layout.ts";
import { identifyViewer } from "../session.ts";
import { escapeUntrusted, type Html } from "../text.ts";

const words = wording(
  {
    title: "Connect an agent",
    lead: "Give your client a URL below. It will ask you to sign in, and can then do only what you are permitted to do.",
    how: "How to connect",
    claude: "In claude.ai or Claude Desktop, open Settings > Connectors > Add custom connector, and paste the URL.",
    chatgpt: "Switch on developer mode, create an app with the URL as its MCP server, and choose OAuth.",
    editors: "Put this in .cursor/mcp.json, or in .mcp.json for VS Code.",
    backend: "Your own program",
    token: html`Make an agent token on the <a href="/account">account page</a>, and send it as a bearer token.`,
  },
  {
    title: "エージェントを接続する",
    lead: "下のURLをクライアントに設定してください。サインインすると、あなたに許可された操作だけを行えるようになります。",
    how: "接続方法",
    claude: "claude.ai または Claude Desktop で「設定 > コネクタ > カスタムコネクタを追加」を開き、URLを貼り付けます。",
    chatgpt: "開発者モードを有効にし、このURLをMCPサーバーとするアプリを作成して、OAuthを選びます。",
    editors: ".cursor/mcp.json（VS Code では .mcp.json）に次の内容を書きます。",
    backend: "自作のプログラム",
    token: html`<a href="/account">アカウント</a>でエージェントトークンを作成し、Bearerトークンとして送ります。`,
  },
);

function serverCard(c: PageContext, server: ServerEntry, open: boolean): Html {
  const t = words(c);
  const { origin, manifest } = c.env.gateway;
  const endpoint = endpointOf(origin, server);
  // Only a signed-in viewer is told which APIs a server offers.
  const titles = c.var.viewer ? server.services.flatMap((name) => manifest.services[name]?.title ?? []) : [];
  return html`<section class="card">
<h2>${endpoint.name}</h2>
${titles.length > 0 && html`<p class="soft">${escapeUntrusted(titles.join(" · "))}</p>`}
<pre class="url">${endpoint.url}</pre>
<details ${open && "open"}><summary>${t.how}</summary>
<h3>Claude</h3><p>${t.claude}</p>
<h3>ChatGPT</h3><p>${t.chatgpt}</p>
<h3>Claude Code</h3><pre>${claudeCodeLine(endpoint)}</pre>
<h3>Codex</h3><pre>${codexLines(endpoint)}</pre>
<h3>Cursor, VS Code</h3><p>${t.editors}</p><pre>${mcpJson([endpoint])}</pre>
<h3>${t.backend}</h3><p>${t.token}</p>
</details>
</section>`;
}

const STYLE = `
.url { font-size: 1rem; font-weight: 600; user-select: all; }
h3 + p, h3 + pre { margin-top: 0; }`;

export const homePages = new Hono<PageEnv>().get("/", identifyViewer, (c) => {
  const servers = Object.values(c.env.gateway.manifest.servers);
  const cards = servers.map((server) => serverCard(c, server, servers.length === 1));
  return renderPage(c, { title: words(c).title, body: html`<p>${words(c).lead}</p>${cards}`, style: STYLE });
});
