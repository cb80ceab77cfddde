/**
 * Gives workerd the rules that Cloudflare has and loopback lacks. Its source runs inside the Worker, so it refers to
 * nothing outside itself. Each refusal, and each object's first eviction, is logged on a line that starts with `production:`.
 *
 * - KV shows a change or lists a new key only after a minute, as it may in another location. A key takes one write a
 *   second, and all keys take 1,000.
 * - An invocation may make 50 outside requests, and 1,000 calls to KV and Durable Objects.
 * - An object loses its memory as soon as it is idle, where Cloudflare waits about 10 s.
 */
function applyProductionRules({ bundle, bindings, RpcTarget, AsyncLocalStorage }) {
  const LIMITS = { outside: 50, internal: 1000 };
  const KV_LAG_MS = 60_000;
  const KV_WRITES = 1000;

  const invocations = new AsyncLocalStorage();
  const newInvocation = (object) => ({ object, outside: 0, internal: 0 });

  function replace(holder, name, replacement) {
    const real = holder[name];
    holder[name] = function (...args) {
      return replacement((...given) => real.apply(this, given), args, this);
    };
  }

  function refuse(message) {
    console.log(`production: ${message}`);
    throw new Error(message);
  }

  function count(kind) {
    const invocation = invocations.getStore();
    if (invocation && ++invocation[kind] > LIMITS[kind]) refuse(`Too many subrequests (${kind}).`);
  }

  function limitRequests() {
    replace(bundle.default, "fetch", (real, args) => invocations.run(newInvocation(), real, ...args));
    replace(globalThis, "fetch", async (real, args) => {
      count("outside");
      return real(...args);
    });
    // Each call to an object starts by reading a property of its stub.
    const counting = {
      get(stub, name) {
        count("internal");
        return stub[name];
      },
    };
    replace(Object.getPrototypeOf(bindings.USERS), "getByName", (real, args) => new Proxy(real(...args), counting));
  }

  function delayKv() {
    const kv = Object.getPrototypeOf(bindings.OAUTH_KV);
    const { get } = kv;
    // By key: when it was last written, and the old value (null for a miss) that readers see until the lag is over.
    const changes = new Map();
    const isLagging = (key) => Date.now() - changes.get(key)?.writtenAt < KV_LAG_MS;
    let writes = 0;

    for (const name of ["put", "delete"])
      replace(kv, name, async (real, [key, ...rest], namespace) => {
        const oldValue = isLagging(key) ? changes.get(key).oldValue : await get.call(namespace, key);
        const failed = `KV ${name.toUpperCase()} failed`;
        if (Date.now() - changes.get(key)?.writtenAt < 1000) refuse(`${failed}: 429 Too Many Requests (${key})`);
        if (++writes > KV_WRITES) refuse(`${failed}: limit exceeded for the day`);
        changes.set(key, { writtenAt: Date.now(), oldValue });
        return real(key, ...rest);
      });
    replace(kv, "get", (real, [key, options]) => {
      if (!isLagging(key)) return real(key, options);
      const { oldValue } = changes.get(key);
      return (options?.type ?? options) === "json" ? JSON.parse(oldValue) : oldValue;
    });
    replace(kv, "list", async (real, [options]) => {
      const page = await real(options);
      const unchanged = page.keys.filter(({ name }) => !isLagging(name));
      const listedBefore = [...changes]
        .filter(
          ([name, { oldValue }]) => isLagging(name) && oldValue !== null && name.startsWith(options?.prefix ?? ""),
        )
        .map(([name]) => ({ name }));
      return { ...page, keys: [...unchanged, ...listedBefore] };
    });
    for (const name of ["get", "put", "delete", "list"])
      replace(kv, name, async (real, args) => {
        count("internal");
        return real(...args);
      });
  }

  // workerd keeps its own instance of each object. Calls to that go on to a second instance, which can be dropped.
  const objects = new WeakMap();
  // For what an object hands out over RPC: the getter that leads to it, or the invocation that returned it.
  const handedOut = new WeakMap();
  const patched = new Set();

  function objectOf(shell) {
    if (!objects.has(shell)) {
      const object = { shell, instance: undefined, activities: 0 };
      objects.set(shell, object);
      replace(shell.ctx, "waitUntil", (real, [work]) => real(Promise.resolve(work).finally(keepAwake(object))));
    }
    return objects.get(shell);
  }

  function instanceOf(object) {
    const { shell } = object;
    object.instance ??= new shell.constructor(shell.ctx, shell.env);
    objects.set(object.instance, object);
    return object.instance;
  }

  /** Returns the function that ends this activity. The object is evicted when its last one ends. */
  function keepAwake(object) {
    object.activities++;
    return () => {
      if (--object.activities > 0) return;
      const className = Object.keys(bundle).find((name) => bundle[name] === object.shell.constructor);
      if (!object.wasEvicted) console.log(`production: evicted ${className}`);
      Object.assign(object, { instance: undefined, wasEvicted: true });
    };
  }

  function enter(invocation, work) {
    const release = keepAwake(invocation.object);
    const running = invocations.run(invocation, async () => work());
    return running.then((result) => handOut(result, { invocation })).finally(release);
  }

  /** Patches the methods and getters that a class and its parents declare. The runtime's own are left alone. */
  function patchMembers(prototype, patch) {
    for (let each = prototype; /^class\b/.test(each.constructor); each = Object.getPrototypeOf(each)) {
      if (patched.has(each)) continue;
      patched.add(each);
      for (const [name, member] of Object.entries(Object.getOwnPropertyDescriptors(each)))
        if (name !== "constructor") patch(each, name, member);
    }
  }

  function handOut(value, source) {
    if (!(value instanceof RpcTarget)) return value;
    handedOut.set(value, source);
    patchMembers(Object.getPrototypeOf(value), (prototype, name, member) => {
      if (typeof member.value !== "function") return;
      replace(prototype, name, (real, args, target) => {
        const { object, getter, invocation } = handedOut.get(target) ?? {};
        const isFromInside = invocations.getStore()?.object !== undefined;
        if (isFromInside || !(object || invocation)) return real(...args);
        if (invocation) return enter(invocation, () => real(...args));
        return enter(newInvocation(object), () => member.value.apply(getter.call(instanceOf(object)), args));
      });
    });
    return value;
  }

  function evictIdleObjects() {
    for (const exported of Object.values(bundle).filter((each) => typeof each === "function"))
      patchMembers(exported.prototype, (prototype, name, { get: getter, value: method }) => {
        if (getter) {
          function get() {
            const object = objectOf(this);
            const isFromOutside = this === object.shell;
            return isFromOutside ? handOut(getter.call(instanceOf(object)), { object, getter }) : getter.call(this);
          }
          Object.defineProperty(prototype, name, { get });
        } else
          replace(prototype, name, (real, args, self) => {
            const object = objectOf(self);
            if (self !== object.shell) return real(...args);
            return enter(newInvocation(object), () => method.apply(instanceOf(object), args));
          });
      });

    // On Cloudflare, a pending timer keeps an object in memory.
    const releases = new Map();
    const endTimer = (id) => {
      releases.get(id)?.();
      releases.delete(id);
    };
    replace(globalThis, "setTimeout", (real, [callback, ...rest]) => {
      const object = invocations.getStore()?.object;
      if (!object) return real(callback, ...rest);
      const id = real(
        (...args) => {
          callback(...args);
          endTimer(`${object.shell.ctx.id} ${id}`);
        },
        ...rest,
      );
      releases.set(`${object.shell.ctx.id} ${id}`, keepAwake(object));
      return id;
    });
    replace(globalThis, "clearTimeout", (real, [id]) => {
      real(id);
      endTimer(`${invocations.getStore()?.object?.shell.ctx.id} ${id}`);
    });
  }

  limitRequests();
  delayKv();
  evictIdleObjects();
}

/**
 * A `prelude` that applies production's rules. Each of `patches` runs inside the Worker first, once the bundle has
 * loaded, and is given its exports and bindings.
 */
export const underProductionRules = (...patches) => `import * as loadedBundle from "./worker.js";
import * as loadedPlatform from "cloudflare:workers";
import * as loadedHooks from "node:async_hooks";
Promise.resolve().then(() => {
  const given = { ...loadedHooks, ...loadedPlatform, bundle: loadedBundle, bindings: loadedPlatform.env };
  for (const patch of [${[...patches, applyProductionRules].join(", ")}]) patch(given);
});`;

/** What the platform has refused so far. KV's refusals to cache a catalog file are left out: they cost only time. */
export const refusalsIn = (gateway) => gateway.output().match(/^production: (Too many|KV .*\(\w+:).*/gm) ?? [];
