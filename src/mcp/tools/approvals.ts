import { fixedToolset } from "../fixed-tool.ts";

export const approvalTools = fixedToolset([]);
