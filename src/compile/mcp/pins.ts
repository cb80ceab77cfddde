import { UserError } from "../../base/user-error.ts";
import type { Secret } from "../../config/common.ts";
import type { Credential, OAuthCredential } from "../../config/credentials.ts";
import type { Service } from "../../config/service.ts";
import type { LoadedConfig } from "../config/load.ts";
import type { Lock, PinnedAuthorization, PinnedServer, ToolList } from "../lock-file.ts";
import { localVariables, secretHeaders } from "../variables.ts";
import { isDiscovered, withAuthorization } from "./credentials.ts";

export interface PinOptions {
  /** List each MCP server's tools again, whatever the lock file says. */
  update?: boolean;
  /** Leave out each MCP server that has no pin, instead of contacting it. */
  onlyPinned?: boolean;
  /** Has the owner sign in through `credential`, and calls `list` with their access token. */
  signIn?<T>(loaded: LoadedConfig, credential: OAuthCredential, list: (token: string) => Promise<T>): Promise<T>;
}

/** The variable of a shared token or header key, and its header if this machine has that secret. */
function sharedKey(credential: Credential | undefined, folder: string) {
  const read = (secret: Secret | undefined, name: string, prefix: string) => {
    if (!secret) return undefined;
    const value = localVariables(folder)[secret.env]?.trim();
    return { variable: secret.env, header: value ? { [name]: `${prefix}${value}` } : undefined };
  };
  if (credential?.type === "bearer") return read(credential.token, "authorization", "Bearer ");
  if (credential?.type === "apiKey" && credential.in === "header")
    return read(credential.key, credential.name, credential.prefix);
  return undefined;
}

/**
 * The tool lists of a project's MCP servers. A server is contacted only if it has no pin, or for an update. The client
 * library is imported only then, because that takes a while.
 */
export class McpPins {
  /** What the lock file should hold after this build, by service. */
  readonly used: Lock["mcpServers"] = {};
  /** The services whose tools an update could not list, because nobody signed in. They keep their pinned tools. */
  readonly unlisted: string[] = [];
  readonly #loaded: LoadedConfig;
  readonly #pinned: Lock["mcpServers"];
  readonly #options: PinOptions;

  constructor(loaded: LoadedConfig, pinned: Lock["mcpServers"], options: PinOptions) {
    this.#loaded = loaded;
    this.#pinned = pinned;
    this.#options = options;
  }

  /** Undefined if the server lists its tools only for someone who has signed in, and nobody can. */
  async #list(url: string, service: Service, authorization?: PinnedAuthorization): Promise<ToolList | undefined> {
    const { folder, config } = this.#loaded;
    const { listTools, SignInRequired } = await import("./list-tools.ts");
    const list = (headers: Record<string, string>) => listTools(url, config.origins, headers);
    if (Object.keys(service.specHeaders).length > 0) return list(secretHeaders(service.specHeaders, folder));
    const credential = config.credentials[service.credential ?? ""];
    if (!authorization || !isDiscovered(credential)) {
      const key = sharedKey(credential, folder);
      return list(key?.header ?? {}).catch((error) => {
        if (!key || !(error instanceof SignInRequired)) throw error;
        const advice = key.header
          ? `It refused ${key.variable}. Correct that`
          : `To list its tools, set ${key.variable}`;
        throw new UserError(`${url} answered HTTP 401. ${advice} in the environment or .dev.vars.`);
      });
    }
    const listAsOwner = (token: string) => list({ authorization: `Bearer ${token}` });
    const { signIn } = this.#options;
    if (signIn) return signIn(this.#loaded, withAuthorization(credential, authorization), listAsOwner);
    return list({}).catch((error) => (error instanceof SignInRequired ? undefined : Promise.reject(error)));
  }

  async #authorization(url: string, service: Service, pinned?: PinnedAuthorization) {
    const { credentials, origins } = this.#loaded.config;
    const credential = credentials[service.credential ?? ""];
    if (!isDiscovered(credential)) return undefined;
    const found = pinned ?? (await (await import("./discover.ts")).discoverAuthorization(url, origins));
    if (found.registerUrl || credential.clientId) return found;
    throw new UserError(
      `${url} registers no OAuth clients. Create one there, and set credentials.${service.credential}.clientId.`,
    );
  }

  /** Undefined for a server that `onlyPinned` leaves out. */
  async read(name: string, url: string, service: Service): Promise<PinnedServer | undefined> {
    const pinned =
      Object.hasOwn(this.#pinned, name) && this.#pinned[name]?.url === url ? this.#pinned[name] : undefined;
    if (!pinned && this.#options.onlyPinned) return undefined;
    // If what follows fails, the old pin stays, so that a later change is still noticed.
    if (pinned) this.used[name] = pinned;

    const kept = this.#options.update ? undefined : pinned;
    const authorization = await this.#authorization(url, service, kept?.authorization);
    const listed = kept ?? (await this.#list(url, service, authorization));
    const list = listed ?? pinned;
    if (!list)
      throw new UserError(`${url} lists its tools only after a sign-in. Run "npx --no monban update --sign-in".`);
    if (!listed) this.unlisted.push(name);
    this.used[name] = { ...list, url, authorization };
    return this.used[name];
  }
}
