import { fixedToolset } from "../fixed-tool.ts";

export const tenantTools = fixedToolset([]);
