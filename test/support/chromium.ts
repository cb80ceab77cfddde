import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll } from "vitest";

const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
  process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
);

const DISABLED_FEATURES = [
  // Each new window would start renderers for its address bar, which cost a third of a browser test's CPU.
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess",
  // This list replaces Playwright's own, so it repeats those that reach the network or upset automation.
  "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch",
  "AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,PaintHolding,ThirdPartyStoragePartitioning",
];

/** A browser that closes with the test file, or undefined if there is none. */
export async function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) return console.warn("The browser tests are skipped: put chromium on PATH, or set CHROMIUM.");
  const args = ["--disable-gpu", `--disable-features=${DISABLED_FEATURES.join()}`];
  const browser = await chromium.launch({ executablePath, args });
  afterAll(() => browser.close());
  return browser;
}
