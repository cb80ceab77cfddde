import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { operation } from "../support/document.ts";
import { openApi } from "../support/project.ts";
import { project } from "../support/suite.ts";

const SELF_SIGNED =
  "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost";

test("a local gateway trusts a private certificate only if NODE_EXTRA_CA_CERTS names it", async () => {
  const shop = project({ "monban.yaml": { services: { shop: { spec: "api.json", retries: 0 } } } });
  execFileSync("openssl", SELF_SIGNED.split(" "), { cwd: shop.folder, stdio: "ignore" });
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(shop.folder, name)));
  let requests = 0;
  const upstream = createServer({ key, cert }, (_, response) =>
    response.setHeader("content-type", "application/json").end(JSON.stringify({ requests: ++requests })),
  );
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => upstream.close());
  shop.write({
    "api.json": openApi(`https://localhost:${upstream.address().port}`, { "/status": { get: operation() } }),
  });

  const read = async (variables) =>
    JSON.parse((await shop.monban(["call", "api_get", '{"path":"/status"}'], variables)).stdout);
  expect((await read({})).error.type).toBe("upstream_failure");
  expect((await read({ NODE_EXTRA_CA_CERTS: join(shop.folder, "cert.pem") })).data).toEqual({ requests: 1 });
});
