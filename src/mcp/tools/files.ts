import { fixedToolset } from "../fixed-tool.ts";

export const fileTools = fixedToolset([]);
