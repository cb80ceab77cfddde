import { fileURLToPath } from "node:url";

/** The folder that holds `package.json`, `src/` and `schemas/`, in a checkout and in an installed package alike. */
export const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));
