import { relative, resolve } from "node:path";
import { select, text } from "@clack/prompts";
import { mapValues } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { isUrl } from "../../compile/config/load.ts";
import { download } from "../../compile/document/downloads.ts";
import { loadDocument } from "../../compile/document/load.ts";
import { recordOf } from "../../compile/document/parse.ts";
import { documentServers, serverUrl } from "../../compile/document/servers.ts";
import { localVariables } from "../../compile/variables.ts";
import { isSecure } from "../../config/origins.ts";
import { slug } from "../../discovery/skill/offer.ts";
import { answered, printable } from "../terminal.ts";
import { chosenCredential, credentialsOf, proposedTools } from "./proposal.ts";

export interface Choices {
  name?: string;
  baseUrl?: string;
  auth?: string;
  tools?: string;
  /** Variable names by header. */
  specHeader?: Record<string, string>;
}

function isBaseUrl(text = ""): boolean {
  const url = URL.parse(text);
  return url !== null && isSecure(url);
}

function readDocument(source: string, folder: string, specHeader: Record<string, string>) {
  const headers = mapValues(specHeader, (name) => {
    const value = localVariables(folder)[name];
    if (!value) throw new UserError(`${name} is not set. Set it in the environment or .dev.vars.`);
    return value;
  });
  const reader = { download: (url: string) => download(url, {}, headers), used() {}, warn() {} };
  return loadDocument(isUrl(source) ? source : resolve(source), [], reader);
}

/** The configuration for one document. What the flags leave open is asked where `asks`, and otherwise proposed. */
export async function configFromDocument(source: string, folder: string, choices: Choices, asks: boolean) {
  const { specHeader = {} } = choices;
  const bundle = await readDocument(source, folder, specHeader);
  const pick = async (message: string, values: string[], initialValue = values[0] ?? "") =>
    asks && values.length > 1
      ? answered(
          select({ message, initialValue, options: values.map((value) => ({ value, label: printable(value) })) }),
        )
      : initialValue;

  const title = slug(
    String(recordOf(bundle.root.info).title ?? "").replace(/\b(rest|web|api|openapi|v\d+)\b|[\d.]+\b/gi, ""),
    24,
  );
  const name = choices.name ?? (/^(?!(group|service|monban)$)[a-z]/.test(title) ? title : "api");

  const stated = serverUrl(bundle, documentServers(bundle.root), {});
  const validate = (value?: string) => (isBaseUrl(value) ? undefined : "Give an https URL.");
  const baseUrl =
    choices.baseUrl ??
    (asks ? await answered(text({ message: "The API's address", initialValue: stated, validate })) : stated);
  if (!baseUrl || !isBaseUrl(baseUrl))
    throw new UserError("The API's https address is not known. Give it with --base-url.", 2);

  const credentials = credentialsOf(bundle, name, baseUrl);
  const credential = chosenCredential(
    credentials,
    choices.auth ?? (await pick("How calls are authenticated", [...credentials.keys(), "none"])),
  );
  const tools =
    choices.tools ??
    (await pick(
      "Tools: a few generic ones, or one for each operation",
      ["generic", "operations"],
      proposedTools(bundle),
    ));

  const service = {
    spec: isUrl(source)
      ? source
      : relative(folder, source)
          .replaceAll("\\", "/")
          .replace(/^(?!\.\.\/)/, "./"),
    specHeaders: Object.keys(specHeader).length > 0 ? mapValues(specHeader, (env) => ({ env })) : undefined,
    baseUrl: baseUrl === stated ? undefined : baseUrl,
    credential: credential && name,
    writes: "approve",
  };
  return {
    name,
    config: {
      credentials: credential && { [name]: credential },
      services: { [name]: service },
      servers: { default: { tools } },
    },
  };
}
