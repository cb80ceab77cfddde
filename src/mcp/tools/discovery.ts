import { z } from "zod";
import { mapValues } from "../../base/json.ts";
import { visibleServices } from "../../call/access/authorize.ts";
import type { Session } from "../../call/context.ts";
import { listPaths } from "../../call/discovery/contents.ts";
import { describe } from "../../call/discovery/describe.ts";
import { search } from "../../call/discovery/search.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import { LOCAL_READ } from "../toolset.ts";
import { count } from "./generic.ts";

const LONGEST_QUERY = 1000;

const hasServices = (session: Session) => visibleServices(session).length > 0;
const isGeneric = ({ server }: Session) => server.tools === "generic" && server.services.length > 0;
const text = z.string().max(LONGEST_QUERY).optional();

const searchTool = fixedTool({
  name: "search",
  title: "Search operations",
  description: "Finds API operations and recipes by keywords, in English or Japanese. Best first.",
  annotations: LOCAL_READ,
  input: { query: z.string().max(LONGEST_QUERY), service: z.string().optional(), limit: count.optional() },
  exists: isGeneric,
  listed: hasServices,
  run: search,
});

const listPathsTool = fixedTool({
  name: "api_list_paths",
  title: "List operations",
  description: "Lists services, tags and recipes; with `tag`, its operations.",
  annotations: LOCAL_READ,
  input: { service: z.string().optional(), tag: z.string().optional(), cursor: z.string().optional() },
  exists: isGeneric,
  listed: hasServices,
  run: listPaths,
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
  run: describe,
});

export const discoveryTools = fixedToolset([searchTool, describeTool, listPathsTool]);
