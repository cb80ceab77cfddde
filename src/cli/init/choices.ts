// What `init` and `add` can be told about a new service.
import { InvalidArgumentError, Option } from "commander";
import { isSecure, withHttpOrigins } from "../../config/origins.ts";
import { slug } from "../../discovery/skill/offer.ts";

export interface Choices {
  name?: string;
  baseUrl?: string;
  allowHttp?: boolean;
  auth?: string;
  tools?: string;
  mcp?: boolean;
  /** Variable names by header. */
  specHeader?: Record<string, string>;
  /** The `origins` of the project that the service is added to. */
  origins?: Record<string, string>;
}

function parseName(name: string): string {
  if (!/^[a-z]([a-z\d-]{0,30}[a-z\d])?$/.test(name))
    throw new InvalidArgumentError("Use up to 32 lower-case letters, digits or hyphens.");
  return name;
}

function parseHeader(given: string, before: Record<string, string> = {}): Record<string, string> {
  const [, header, variable] = /^([\w-]+)=([A-Za-z_]\w*)$/.exec(given) ?? [];
  if (!header || !variable)
    throw new InvalidArgumentError("Give a header and the name of a variable, such as Authorization=DOCS_TOKEN.");
  return { ...before, [header]: variable };
}

export const serviceOptions = (): Option[] => [
  new Option("--name <name>", "the service's name; by default it is made from the source's title").argParser(parseName),
  new Option("--mcp", "the URL is an MCP server's; by default monban finds that out"),
  new Option("--base-url <url>", "the API's address, where the document's is missing or wrong"),
  new Option(
    "--allow-http",
    "accept a document or an API on plain http, for a self-hosted gateway; refused by default",
  ),
  new Option("--auth <scheme>", "one of the document's security schemes, oauth or bearer for an MCP server, or none"),
  new Option("--spec-header <header=variable>", "a secret header for a private document or tool list").argParser(
    parseHeader,
  ),
  new Option("-y, --yes", "take the proposals without asking"),
];

/** The origins among `urls` that need an entry in `allowHttp`. */
function plainHttpOrigins(...urls: string[]): string[] {
  const parsed = urls.flatMap((text) => URL.parse(text) ?? []);
  return [...new Set(parsed.filter((url) => url.protocol === "http:" && !isSecure(url)).map(({ origin }) => origin))];
}

/** The `origins` under which `source` is read. */
export const originsFor = (source: string, { origins = {}, allowHttp }: Choices): Record<string, string> =>
  withHttpOrigins(origins, allowHttp ? plainHttpOrigins(source) : []);

/** A name made from a title, or `fallback` where that would be invalid or reserved for a credential. */
export function serviceName(title: string, fallback: string): string {
  const name = slug(title.replace(/\b(rest|web|api|openapi|v\d+)\b|[\d.]+\b/gi, ""), 24);
  return /^(?!(group|service|monban)$)[a-z]/.test(name) ? name : fallback;
}

interface NewService<Service, Credential> {
  name: string;
  service: Service;
  credential: Credential | undefined;
  tools: string;
  /** The addresses that the service contacts. Those on plain http go into `allowHttp`. */
  urls: string[];
}

/** The configuration of a project with this one service. Its credential has the service's name. */
export function configForService<Service, Credential>(given: NewService<Service, Credential>) {
  const { name, service, credential, tools, urls } = given;
  const httpOrigins = plainHttpOrigins(...urls);
  return {
    name,
    config: {
      allowHttp: httpOrigins.length > 0 ? httpOrigins : undefined,
      credentials: credential && { [name]: credential },
      services: { [name]: service },
      servers: { default: { tools } },
    },
  };
}
