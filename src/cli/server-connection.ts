import { UserError } from "../base/user-error.ts";
import type { Connection } from "../client/connection.ts";
import type { Compiled } from "../compile/compile.ts";
import { gatewayAt, withAgentToken } from "./admin.ts";
import { compileProject, writeProject } from "./build-project.ts";
import { serverPath } from "./options.ts";
import { chooseServer, withTemporaryGateway } from "./project-gateway.ts";
import { RequestFailed } from "./request.ts";

export interface ServerOptions {
  config: string;
  url?: string;
  server?: string;
}

export const TOKEN_HELP = `
With --url it uses MONBAN_TOKEN, or else makes a token with MONBAN_ADMIN_KEY and revokes it afterwards.
Without, it runs this project for the length of the command.`;

/** Connects to one server until `work` ends: at `--url` if it is given, and otherwise by running this project. */
export async function withServer<T>(
  options: ServerOptions,
  write: boolean,
  work: (connection: Connection) => Promise<T>,
  compiled?: Compiled,
): Promise<T> {
  const use = (connection: Connection) =>
    work(connection).catch((error) => {
      if (!(error instanceof RequestFailed)) throw error;
      const flags = `${options.url ? ` --url ${options.url}` : ""}${options.server ? ` --server ${options.server}` : ""}`;
      throw new UserError(`${error.message}\n"npx --no monban doctor${flags}" finds the stage that fails.`);
    });
  // A script may wait 10 minutes for its turn, and run for 10 more.
  const grant = { user: "cli", write, expires: "30m" };
  if (options.url) {
    const url = `${options.url}${serverPath(options.server)}`;
    const givenToken = process.env.MONBAN_TOKEN;
    return givenToken
      ? use({ url, token: givenToken })
      : withAgentToken(gatewayAt(options.url), grant, (token) => use({ url, token }));
  }
  const built = await writeProject(compiled ?? (await compileProject(options.config)));
  const { path } = chooseServer(built.manifest, options.server);
  return withTemporaryGateway(built, (gateway) =>
    withAgentToken(gateway, grant, (token) => use({ url: `${gateway.origin}${path}`, token })),
  );
}
