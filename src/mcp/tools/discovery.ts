import { z } from "zod";
import { visibleServices } from "../../call/access/authorize.ts";
import type { Session } from "../../call/context.ts";
import { listPaths } from "../../call/discovery/contents.ts";
import { search } from "../../call/discovery/search.ts";
import { fixedTool, fixedToolset } from "../fixed-tool.ts";
import { LOCAL_READ } from "../toolset.ts";

const LONGEST_QUERY = 1000;

const hasServices = (session: Session) => visibleServices(session).length > 0;
const isGeneric = ({ server }: Session) => server.tools === "generic";

const searchTool = fixedTool({
  name: "search",
  title: "Search operations",
  description: "Finds API operations and recipes by keywords, in English or Japanese. Best first.",
  annotations: LOCAL_READ,
  input: { query: z.string().max(LONGEST_QUERY), service: z.string().optional(), limit: z.int().min(1).optional() },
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

export const discoveryTools = fixedToolset([searchTool, listPathsTool]);
