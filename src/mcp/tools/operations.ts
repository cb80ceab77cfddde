import { fixedToolset } from "../fixed-tool.ts";

export const operationTools = fixedToolset([]);
