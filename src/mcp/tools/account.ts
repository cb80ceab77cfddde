import { fixedToolset } from "../fixed-tool.ts";

export const accountTools = fixedToolset([]);
