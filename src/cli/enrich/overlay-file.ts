import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { Document, isMap, isSeq, parseDocument, type YAMLSeq } from "yaml";
import { UserError } from "../../base/user-error.ts";
import { decodeFile } from "../../compile/config/layer.ts";
import type { Brief } from "./briefs.ts";
import type { Suggestion } from "./model.ts";

/** The key under which an action records the hash of the facts that the model was given. */
const HASH_KEY = "x-monban-asked";

/** The Overlay that `enrich` writes. It also records what was asked, so a later run resumes and keeps a person's edits. */
export class OverlayFile {
  readonly #file: string;
  readonly #document: Document;
  readonly #actions: YAMLSeq;

  constructor(file: string, title: string) {
    this.#file = file;
    this.#document = existsSync(file)
      ? parseDocument(decodeFile(readFileSync(file), file))
      : new Document({
          overlay: "1.0.0",
          info: { title: `Model-written texts for ${title}`, version: "1" },
          actions: [],
        });
    const actions = this.#document.get("actions");
    if (this.#document.errors.length > 0 || !isSeq(actions))
      throw new UserError(`${file} is no Overlay. Correct it, or delete it to start again.`);
    this.#actions = Object.assign(actions, { flow: false });
  }

  #find(target: string): number {
    return this.#actions.items.findIndex(
      (action) => isMap(action) && action.has(HASH_KEY) && action.get("target") === target,
    );
  }

  hasAnswerFor({ target, hash }: Brief): boolean {
    return this.#actions.getIn([this.#find(target), HASH_KEY]) === hash;
  }

  /** Saves only the texts that were asked for, so that good text in the document is never replaced. */
  save({ target, hash, facts: { wanted } }: Brief, { summary, description, keywords, examples }: Suggestion): void {
    const given = examples
      .filter(({ place }) => wanted.examplesFor.includes(place))
      .map(({ place, value }) => [place, value]);
    const update = {
      ...(wanted.summary && { summary }),
      ...(wanted.description && { description }),
      "x-monban-keywords": keywords,
      ...(given.length > 0 && { "x-monban-examples": Object.fromEntries(given) }),
    };
    const at = this.#find(target);
    this.#actions.set(
      at < 0 ? this.#actions.items.length : at,
      this.#document.createNode({ target, [HASH_KEY]: hash, update }),
    );
    writeFileSync(`${this.#file}.tmp`, this.#document.toString({ lineWidth: 0 }));
    renameSync(`${this.#file}.tmp`, this.#file);
  }
}
