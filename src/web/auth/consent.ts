import {
  AuthorizationError,
  type AuthRequest,
  CimdFetchError,
  type ConsentDescription,
} from "@cloudflare/workers-oauth-provider";
import { html } from "hono/html";
import { SCOPES } from "../../auth/identity/caller.ts";
import { normalizeResources, resourceOf } from "../../auth/oauth/resources.ts";
import { oauthApi } from "../../auth/oauth/server.ts";
import type { ServerEntry } from "../../catalog/format.ts";
import type { PageContext } from "../context.ts";
import { csrfField, formOf } from "../forms.ts";
import { renderMessage, renderPage } from "../layout.ts";
import { escapeUntrusted } from "../text.ts";
import { beginSignIn, denyClient } from "./flow.ts";
import { signInChoices } from "./sign-in-choices.ts";
import { words } from "./words.ts";

interface ConsentRequest {
  request: AuthRequest;
  client: ConsentDescription;
  server: ServerEntry;
  /** The client named no server, so the person may choose another. */
  isServerGuessed: boolean;
}

const MAX_NAME_LENGTH = 100;
const MAX_DETAIL_LENGTH = 200;

/** Links to the same request for each of the other servers. */
function otherServers(c: PageContext, current: ServerEntry) {
  const { gateway } = c.env;
  const links = Object.values(gateway.manifest.servers)
    .filter((server) => server !== current)
    .map((server) => {
      const query = new URL(c.req.url).searchParams;
      query.set("resource", resourceOf(gateway, server));
      return html` <a href="/authorize?${String(query)}">${server.path}</a>`;
    });
  return links.length > 0 && html`<br><small>${words(c).otherServers}${links}</small>`;
}

function renderConsent(c: PageContext, { request, client, server, isServerGuessed }: ConsentRequest, problem?: string) {
  const t = words(c);
  const asked = SCOPES.filter((scope) => request.scope.includes(scope));
  const offered = asked.length > 0 ? asked : SCOPES;
  const ticked: string[] = problem ? formOf(c).getAll("scope") : asked.length > 0 ? asked : ["mcp:read"];
  const boxes = offered.map(
    (scope) =>
      html`<label><input type="checkbox" name="scope" value="${scope}" ${ticked.includes(scope) && "checked"}> ${t.scopes[scope]}</label>`,
  );
  const body = html`${problem && html`<p class="notice bad" role="alert">${problem}</p>`}
<form class="card" method="post" action="/authorize${new URL(c.req.url).search}">${csrfField(c)}
<dl>
<dt>${t.client}</dt><dd><strong>${escapeUntrusted(client.clientName.slice(0, MAX_NAME_LENGTH))}</strong>${!client.clientDomain && html`<br><small>${t.unverified}</small>`}</dd>
${client.clientDomain && html`<dt>${t.publishedBy}</dt><dd>${escapeUntrusted(client.clientDomain)}</dd>`}
<dt>${t.returnsTo}</dt><dd><strong>${escapeUntrusted(client.redirectHost)}</strong><br><small>${escapeUntrusted(client.redirectUri)}</small></dd>
<dt>${t.server}</dt><dd>${resourceOf(c.env.gateway, server)}${isServerGuessed && otherServers(c, server)}</dd>
</dl>
${client.redirectIsLoopback && html`<p class="notice">${t.loopback}</p>`}
<fieldset><legend>${t.may}</legend>${boxes}</fieldset>
${signInChoices(c, server)}
<div class="actions"><button class="primary" name="decision" value="allow">${t.allow}</button><button name="decision" value="deny">${t.deny}</button></div>
</form>`;
  return renderPage(c, { title: t.consent, body, focused: true, formLeavesSite: true, status: problem ? 400 : 200 });
}

async function decide(c: PageContext, asked: ConsentRequest) {
  const { request, client, server } = asked;
  const form = formOf(c);
  const limited = SCOPES.some((each) => request.scope.includes(each));
  const scope = SCOPES.filter(
    (each) => form.getAll("scope").includes(each) && (!limited || request.scope.includes(each)),
  );
  const consent = {
    request: { ...request, scope },
    client: client.clientName.slice(0, MAX_NAME_LENGTH),
    server: server.name,
  };
  if (form.get("decision") === "deny") return denyClient(c, consent);
  if (scope.length === 0) return renderConsent(c, asked, words(c).noScope);
  const answer = await beginSignIn(c, { consent });
  return typeof answer === "string" ? renderConsent(c, asked, answer) : answer;
}

/** Some hosts refuse to serve a client's metadata document to some data centres. Registration needs no such request. */
function renderUnreadableDocument(c: PageContext, { metadataUrl, detail }: CimdFetchError) {
  const t = words(c);
  const body = html`<div class="card"><p>${t.documentUnreadable}</p>
<p><small>${escapeUntrusted(metadataUrl.slice(0, MAX_DETAIL_LENGTH))}<br>${escapeUntrusted(detail.slice(0, MAX_DETAIL_LENGTH))}</small></p>
<p>${t.documentAdvice}</p>
<pre>clients:
  metadataDocuments: false</pre>
<div class="actions"><a class="button" href="/authorize${new URL(c.req.url).search}">${t.tryAgain}</a></div></div>`;
  return renderPage(c, { title: t.badRequest, body, focused: true, status: 400 });
}

/**
 * Shows and handles the consent page. The form posts back to the client's own request, which is checked again, and
 * nothing is stored until someone signs in.
 */
export async function authorize(c: PageContext): Promise<Response> {
  const { gateway } = c.env;
  const api = oauthApi(gateway);
  const url = new URL(c.req.url);
  normalizeResources(gateway, url.searchParams);
  try {
    const request = await api.parseAuthRequest(new Request(url));
    const server = Object.values(gateway.manifest.servers).find(
      (each) => resourceOf(gateway, each) === request.resource,
    );
    if (!server) return await renderMessage(c, 400, words(c).badRequest, words(c).clientFault);
    const client = await api.describeConsent(request);
    const asked = { request, server, client, isServerGuessed: !url.searchParams.has("resource") };
    return await (c.req.method === "POST" ? decide(c, asked) : renderConsent(c, asked));
  } catch (error) {
    if (error instanceof CimdFetchError) return renderUnreadableDocument(c, error);
    if (!(error instanceof AuthorizationError)) throw error;
    // Anyone can register a client, so redirecting the error to its address would make this an open redirect.
    return renderMessage(
      c,
      400,
      words(c).badRequest,
      html`${words(c).clientFault}<br><small>${escapeUntrusted(error.description)}</small>`,
    );
  }
}
