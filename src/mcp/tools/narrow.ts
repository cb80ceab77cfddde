import { fixedToolset } from "../fixed-tool.ts";

export const narrowTools = fixedToolset([]);
