import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";
import { keepWranglerOffline } from "./scripts/offline.ts";
import { SlowFirst } from "./test/support/sequencer.ts";

keepWranglerOffline();
// Every Node process that the tests start keeps its compiled and type-stripped modules here.
process.env.NODE_COMPILE_CACHE ??= join(tmpdir(), "monban-compile-cache");

export default defineConfig({
  test: {
    // One more than the cores, because a test often waits for a timer or for another process.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Removing the installed package takes a while on a busy machine.
    teardownTimeout: 120_000,
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        plugins: [cloudflareTest({ wrangler: { configPath: "./test/workerd/wrangler.toml" } })],
        test: { name: "workerd", include: ["test/workerd/**/*.test.ts"], testTimeout: 60_000 },
      },
      {
        test: {
          name: "node",
          include: ["test/**/*.test.ts"],
          exclude: ["test/workerd/**"],
          globalSetup: "test/support/global-setup.ts",
          // A worker imports the compiler, miniflare and the clients once for all of its files.
          isolate: false,
          // Node loads the source itself, as it does for the command line.
          server: { deps: { external: [/\/src\/(?!(.*\/)?test\/)/] } },
          expect: { poll: { timeout: 60_000, interval: 100 } },
          testTimeout: 120_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
