// Writes the JSON Schema that editors use for monban.yaml. A test fails while it is out of date.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { editorSchema } from "../src/compile/config/editor-schema.ts";
import { PACKAGE_ROOT } from "../src/compile/package-root.ts";

writeFileSync(join(PACKAGE_ROOT, "schemas", "monban.schema.json"), `${JSON.stringify(editorSchema(), null, 2)}\n`);
