import { fixedToolset } from "../fixed-tool.ts";

export const discoveryTools = fixedToolset([]);
