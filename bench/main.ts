// npm run bench [-- PART [DOCUMENT]]. docs/performance.md explains each figure.
import { cpus } from "node:os";
import { keepWranglerOffline } from "../scripts/offline.ts";

const PARTS = ["latency", "cpu", "lists", "scale", "storage", "scripts", "build"];
const [wanted, ...args] = process.argv.slice(2);
if (wanted && !PARTS.includes(wanted)) {
  console.error(`Name one of: ${PARTS.join(", ")}.`);
  process.exit(2);
}

keepWranglerOffline();
console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
for (const part of wanted ? [wanted] : PARTS) {
  const { title, measure } = await import(`./${part}.ts`);
  console.log(`\n${title}`);
  console.table(await measure(...args));
}
process.exit();
