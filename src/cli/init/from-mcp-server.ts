import { mapValues } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import type { ToolList } from "../../compile/lock-file.ts";
import { discoverAuthorization } from "../../compile/mcp/discover.ts";
import { listTools, SignInRequired } from "../../compile/mcp/list-tools.ts";
import { secretHeaders } from "../../compile/variables.ts";
import { type Choices, configForService, originsFor, serviceName } from "./choices.ts";
import { MAX_OPERATION_TOOLS } from "./proposal.ts";

const AUTH_CHOICES = ["oauth", "bearer", "none"];

const specHeadersOf = ({ specHeader = {} }: Choices) => mapValues(specHeader, (env) => ({ env }));

/** The server's tools, or its demand for a credential. */
const tryListing = (url: string, choices: Choices, headers: Record<string, string> = {}) =>
  listTools(url, originsFor(url, choices), headers).catch((error) => {
    if (error instanceof SignInRequired) return error;
    throw error;
  });

/** A 401 alone proves nothing, because a private document answers with one too. */
export async function isMcpServer(url: string, folder: string, choices: Choices): Promise<boolean> {
  try {
    const found = await tryListing(url, choices, secretHeaders(specHeadersOf(choices), folder));
    return !(found instanceof SignInRequired) || found.namesMetadata;
  } catch {
    return false;
  }
}

async function credentialFor(url: string, name: string, choices: Choices, needsOne: boolean) {
  const { auth, specHeader = {} } = choices;
  if (auth && !AUTH_CHOICES.includes(auth))
    throw new UserError(`For an MCP server, give --auth one of: ${AUTH_CHOICES.join(", ")}.`, 2);
  if (auth ? auth === "none" : !needsOne) return undefined;

  const prefix = name.toUpperCase().replaceAll("-", "_");
  const found =
    auth !== "bearer" &&
    (await discoverAuthorization(url, originsFor(url, choices)).catch((error) => {
      if (auth === "oauth") throw error;
    }));
  if (found) {
    const client = { clientId: { env: `${prefix}_CLIENT_ID` }, clientSecret: { env: `${prefix}_CLIENT_SECRET` } };
    return { type: "oauth2", discover: true, ...(!found.registerUrl && client) };
  }
  // A header that lists the tools is also the likeliest way to call them.
  const [header, env] = Object.entries(specHeader)[0] ?? [];
  if (header && auth !== "bearer") return { type: "apiKey", name: header, key: { env } };
  return { type: "bearer", token: { env: `${prefix}_TOKEN` } };
}

/** The part of a host name that tells services apart: `linear` in mcp.linear.app. */
const hostWord = (url: string) => new URL(url).hostname.split(".").find((label) => !/^(mcp|api|www)$/.test(label));

/** The configuration for one MCP server, with the credential that its answers call for. */
export async function configFromMcpServer(url: string, folder: string, choices: Choices) {
  if (choices.baseUrl) throw new UserError("Leave out --base-url: an MCP server's URL is its whole address.", 2);
  const specHeaders = specHeadersOf(choices);
  const hasHeaders = Object.keys(specHeaders).length > 0;
  const anonymous = await tryListing(url, choices);
  const needsCredential = anonymous instanceof SignInRequired;
  let list: ToolList | undefined = needsCredential ? undefined : anonymous;
  if (hasHeaders) list = await listTools(url, originsFor(url, choices), secretHeaders(specHeaders, folder));

  const title = (list?.title ?? hostWord(url) ?? "").replace(/\b(mcp|server)\b/gi, "");
  const name = choices.name ?? serviceName(title, "tools");
  const credential = await credentialFor(url, name, choices, needsCredential || hasHeaders);
  const service = {
    mcp: url,
    specHeaders: hasHeaders ? specHeaders : undefined,
    credential: credential && name,
    writes: "approve",
  };
  const tools = choices.tools ?? (list && list.tools.length > MAX_OPERATION_TOOLS ? "generic" : "operations");
  return configForService({ name, service, credential, tools, urls: [url] });
}
