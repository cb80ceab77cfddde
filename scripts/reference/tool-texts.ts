// What the reference says of each tool. The tool list itself is kept terse, because every word there costs tokens.

export interface ToolText {
  purpose: string;
  arguments?: Record<string, string>;
}

const service = "The service's name. It may be left out where there is only one.";
const cursor = "Continues a partial result. Take it from that result's `next`.";
const duplicate = "Makes a new draft or plan even if an identical one is waiting.";
const credential = "The credential's name. By default the tool covers all that you can link.";

const request = {
  service,
  path: "The path after the base URL, with its values filled in and percent-encoded.",
  query: "An object of query parameters.",
  headers: "An object of headers that the document declares.",
  body: "The request's body. `api_get` does not list it.",
  select: "An [expression](../select.md) that picks or calculates the result from the reply.",
  pages: "How many [pages](../paging.md) of a read to fetch and merge. The default is 1.",
  cursor,
  tenant: "For a write with no place for a tenant's id, the tenant that it is meant for.",
  merge: "For a PUT, says that `body` holds [only what changes](../approvals.md#changing-part-of-a-record).",
  duplicate,
};

const write = (method: string) => ({
  purpose: `Sends a ${method} request. A write becomes a [draft](../approvals.md), unless it needs no approval.`,
  arguments: request,
});

export const TOOL_TEXTS: Record<string, ToolText> = {
  search: {
    purpose: "Finds operations and recipes by keywords in English or Japanese, best first.",
    arguments: {
      query: "The keywords, in up to 1,000 characters.",
      service: "Searches only this service.",
      limit: "How many operations to return, up to 50. The default is 8.",
    },
  },
  describe: {
    purpose: "Gives an operation's arguments, an example and the shape of its reply, or the text of a recipe.",
    arguments: {
      service,
      method: "The operation's HTTP method.",
      path: "The operation's path.",
      part: "Opens a part that was folded, such as `body.lines` or `reply`.",
      recipe: "The name of a recipe, in place of `method` and `path`.",
    },
  },
  api_list_paths: {
    purpose: "Lists the services, tags and recipes, or the operations of one tag.",
    arguments: { service: "Lists only this service.", tag: "Lists the operations with this tag.", cursor },
  },
  api_get: { purpose: "Sends a GET request, and returns its reply.", arguments: request },
  api_post: write("POST"),
  api_put: write("PUT"),
  api_patch: write("PATCH"),
  api_delete: write("DELETE"),
  run: {
    purpose: "Runs a [script](../scripts.md) next to the data. Its writes become one [plan](../plans.md).",
    arguments: {
      code: "The body of an async JavaScript function.",
      cursor: "Waits again for a script that is still running. Take it from `next`.",
      duplicate,
      input: "The script's `input`. It is for `monban run`, and is not listed to agents.",
      service: "The service of calls that name none. It is for `monban run`, and is not listed to agents.",
    },
  },
  list_tenants: { purpose: "Lists the [tenants](../tenants.md) that you belong to, and marks the current one." },
  get_current_tenant: { purpose: "Shows the tenant that this connection works on." },
  set_current_tenant: {
    purpose: "Switches the tenant for every conversation on this connection.",
    arguments: { tenant_id: "The id of one of your tenants." },
  },
  upload_link: {
    purpose: "Gives a link where a person or curl uploads one [file](../files.md), and the file's handle.",
  },
  commit: {
    purpose: "Sends approved [drafts](../approvals.md) and plans, each once. Repeating it gives the stored result.",
    arguments: {
      id: "The draft or plan to send. With neither `id` nor `ids`, it sends all that a person has approved.",
      ids: "Up to 200 drafts to send.",
      wait: "Waits up to 45 seconds for the decision, and sends at once if it is an approval.",
      skipFailed: "Goes on past the failed steps of a plan.",
      select: "An [expression](../select.md) that is applied to each reply.",
    },
  },
  drafts: { purpose: "Lists your drafts and plans with their states, newest first.", arguments: { cursor } },
  current_user: { purpose: "Shows who is signed in, with their roles and current tenant." },
  auth_status: { purpose: "Shows which accounts you have linked, without contacting their upstreams." },
  authenticate: { purpose: "Gives the page where you link an account.", arguments: { credential } },
  clear_auth: {
    purpose: "Unlinks an account for all your connections, and revokes its token upstream.",
    arguments: { credential },
  },
  server_info: { purpose: "Shows the gateway's version and this server's services." },
};
