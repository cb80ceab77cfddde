import { relative, resolve } from "node:path";
import { select, text } from "@clack/prompts";
import { mapValues } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { isUrl } from "../../compile/config/load.ts";
import { download } from "../../compile/document/downloads.ts";
import { loadDocument } from "../../compile/document/load.ts";
import { recordOf } from "../../compile/document/parse.ts";
import { documentServers, serverUrl } from "../../compile/document/servers.ts";
import { secretHeaders } from "../../compile/variables.ts";
import { isSecure } from "../../config/origins.ts";
import { printable, requireAnswer } from "../terminal.ts";
import { type Choices, configForService, originsFor, serviceName } from "./choices.ts";
import { chosenCredential, credentialsOf, proposedTools } from "./proposal.ts";

function isBaseUrl(text: string, { allowHttp }: Choices): boolean {
  const url = URL.parse(text);
  return url !== null && (isSecure(url) || (allowHttp === true && url.protocol === "http:"));
}

function readDocument(source: string, folder: string, choices: Choices) {
  const headers = secretHeaders(
    mapValues(choices.specHeader ?? {}, (env) => ({ env })),
    folder,
  );
  const origins = originsFor(source, choices);
  const reader = { download: (url: string) => download(url, origins, headers), used() {}, warn() {} };
  return loadDocument(isUrl(source) ? source : resolve(source), [], reader);
}

/** The configuration for one document. For what the flags leave open, it asks if `interactive`, and otherwise takes the default. */
export async function configFromDocument(source: string, folder: string, choices: Choices, interactive: boolean) {
  const { specHeader = {} } = choices;
  const bundle = await readDocument(source, folder, choices);
  const pick = async (message: string, values: string[], initialValue = values[0] ?? "") =>
    interactive && values.length > 1
      ? requireAnswer(
          select({ message, initialValue, options: values.map((value) => ({ value, label: printable(value) })) }),
        )
      : initialValue;

  const name = choices.name ?? serviceName(String(recordOf(bundle.root.info).title ?? ""), "api");

  const documentUrl = serverUrl(bundle, documentServers(bundle.root), {});
  const validate = (value?: string) => (isBaseUrl(value ?? "", choices) ? undefined : "Give an https URL.");
  const baseUrl =
    choices.baseUrl ??
    (interactive
      ? await requireAnswer(text({ message: "The API's address", initialValue: documentUrl, validate }))
      : documentUrl);
  if (!baseUrl || !isBaseUrl(baseUrl, choices))
    throw new UserError(
      "The API's https address is not known. Give it with --base-url. For a self-hosted gateway, --allow-http accepts plain http.",
      2,
    );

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
    baseUrl: baseUrl === documentUrl ? undefined : baseUrl,
    credential: credential && name,
    writes: "approve",
  };
  return configForService({ name, service, credential, tools, urls: [source, baseUrl] });
}
