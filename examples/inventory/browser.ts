const MAX_STEPS = 20;

export interface Page {
  url: URL;
  status: number;
  headers: Headers;
  html: string;
}

export type Fields = Record<string, string | string[]>;

const ENTITIES: Record<string, string> = { "&quot;": '"', "&#39;": "'", "&lt;": "<", "&gt;": ">", "&amp;": "&" };

function attribute(tag: string, name: string): string | undefined {
  return new RegExp(`\\s${name}="([^"]*)"`).exec(tag)?.[1]?.replace(/&[#\w]+;/g, (code) => ENTITIES[code] ?? code);
}

/** What a form sends as it stands, with its first button pressed. */
function defaultsOf(form: string): [string, string][] {
  const inputs = (form.match(/<input\b[^>]*>/g) ?? []).filter(
    (tag) => !/type="(radio|checkbox)"/.test(tag) || /\schecked\b/.test(tag),
  );
  const lists = Array.from(
    form.matchAll(/(<select\b[^>]*)>\s*<option(\s[^>]*>)/g),
    ([, list, first]) => `${list}${first}`,
  );
  return [...inputs, ...lists, form.match(/<button\b[^>]*>/)?.[0] ?? ""].flatMap((tag): [string, string][] => {
    const name = attribute(tag, "name");
    return name ? [[name, attribute(tag, "value") ?? ""]] : [];
  });
}

/** A person at a browser without JavaScript, for the demo and the tests. It stays on loopback. */
export class Browser {
  readonly #cookies = new Map<string, string>();
  readonly #stopAt: string;

  /** A redirect to `stopAt` is returned and not followed. */
  constructor(stopAt: string) {
    this.#stopAt = stopAt;
  }

  async open(address: string | URL, init: { body?: URLSearchParams; origin?: string } = {}): Promise<Page> {
    const url = new URL(address);
    if (url.href.startsWith(this.#stopAt)) return { url, status: 0, headers: new Headers(), html: "" };
    if (!["localhost", "127.0.0.1"].includes(url.hostname)) throw new Error(`${url.origin} is not on loopback`);
    const { body, origin = url.origin } = init;
    const headers = { accept: "text/html", cookie: [...this.#cookies.values()].join("; "), ...(body && { origin }) };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    for (const [pair = ""] of response.headers.getSetCookie().map((line) => line.split(";")))
      this.#cookies.set(pair.slice(0, pair.indexOf("=")), pair);
    const page = { url, status: response.status, headers: response.headers, html: await response.text() };
    const location = response.headers.get("location");
    return location ? this.open(new URL(location, url)) : page;
  }

  /** Posts the page's first form, with `fields` in place of its defaults. */
  submit({ url, html, status }: Page, fields: Fields = {}): Promise<Page> {
    const [form] = html.match(/<form\b[^>]*method="post"[\s\S]*?<\/form>/) ?? [];
    if (!form) throw new Error(`${url.pathname} answered ${status} with no form: ${html.replace(/.*<\/h1>/s, "")}`);
    const body = new URLSearchParams(defaultsOf(form).filter(([name]) => !(name in fields)));
    for (const [name, values] of Object.entries(fields)) for (const value of [values].flat()) body.append(name, value);
    return this.open(new URL(attribute(form.slice(0, form.indexOf(">")), "action") ?? "", url), { body });
  }

  /** Opens `address` and submits each form until a page is `done`, or the redirect to stop at comes. */
  async walk(address: string | URL, fields: Fields = {}, done = (_: Page) => false): Promise<Page> {
    let page = await this.open(address);
    for (let step = 0; page.status === 200 && !done(page); step++) {
      if (step === MAX_STEPS) throw new Error(`${page.url.pathname} is still not the last page`);
      page = await this.submit(page, fields);
    }
    return page;
  }
}
