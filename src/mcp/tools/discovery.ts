import { z } from "zod";
import type { RequestContext } from "../../audit/invocation.ts";
import { mapValues } from "../../base/json.ts";
import { listPaths } from "../../discovery/contents.ts";
import { describe } from "../../discovery/describe/describe.ts";
import type { Listing } from "../../discovery/listing.ts";
import { search } from "../../discovery/search/search.ts";
import { visibleServices } from "../../policy/listing.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import type { Result } from "../result/envelope.ts";
import { ok } from "../result/envelope.ts";
import { LOCAL_READ } from "../toolset.ts";
import { count } from "./generic.ts";

const MAX_QUERY_LENGTH = 1000;

const hasServices = (context: RequestContext) => visibleServices(context).length > 0;
const isGeneric = ({ server }: RequestContext) => server.tools === "generic" && server.services.length > 0;
const text = z.string().max(MAX_QUERY_LENGTH).optional();

function listingResult({ data, isEmpty, warnings, next }: Listing): Result {
  return { envelope: { outcome: next ? "partial" : isEmpty ? "empty" : "ok", warnings, next, data } };
}

const searchTool = fixedTool({
  name: "search",
  title: "Search operations",
  description: "Finds API operations and recipes by keywords, in English or Japanese. Best first.",
  annotations: LOCAL_READ,
  input: { query: z.string().max(MAX_QUERY_LENGTH), service: z.string().optional(), limit: count.optional() },
  exists: isGeneric,
  listed: hasServices,
  run: async (step, args) => listingResult(await search(step, args)),
});

const listPathsTool = fixedTool({
  name: "api_list_paths",
  title: "List operations",
  description: "Lists services, tags and recipes; with `tag`, its operations.",
  annotations: LOCAL_READ,
  input: { service: z.string().optional(), tag: z.string().optional(), cursor: z.string().optional() },
  exists: isGeneric,
  listed: hasServices,
  run: async (step, args) => listingResult(await listPaths(step, args)),
});

const describeTool = fixedTool({
  name: "describe",
  title: "Describe an operation",
  description:
    "Gives an operation's arguments, an example and its reply's shape; `part` opens what is folded. Or a `recipe`.",
  annotations: LOCAL_READ,
  input: { service: text, method: text, path: text, part: text, recipe: text },
  advertise: (_, properties) => mapValues(properties, () => ({ type: "string" })),
  exists: ({ server }) => server.services.length > 0,
  listed: hasServices,
  run: async (step, args) => ok(await describe(step, args)),
});

export const discoveryTools = fixedToolset([searchTool, describeTool, listPathsTool]);
