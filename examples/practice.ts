// `npm run practice`: the two APIs that the tutorials use. Neither needs an account, and both forget everything on exit.
import { startInventory } from "./inventory/service.ts";
import { startPracticeFreee } from "./practice-freee/service.ts";

try {
  const inventory = await startInventory({ port: 8790 });
  const freee = await startPracticeFreee({ port: 8791 });
  console.log(`Inventory API:   ${inventory.origin}\nPractice freee:  ${freee.origin}\nCtrl-C stops both.`);
} catch (error) {
  const { code, port } = error as { code?: string; port?: number };
  if (code !== "EADDRINUSE") throw error;
  console.error(`Port ${port} is in use. If "npm start" or "npm run practice" is running, stop it and try again.`);
  process.exit(1);
}
