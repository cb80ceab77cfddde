import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The slowest test files, slowest first. vitest knows their durations only after a first run. */
const SLOW = [
  "package/installed",
  "cli/deploy",
  "reliability/faults",
  "gateway/plans",
  "reliability/bad-input",
  "browser/people",
  "cli/commands",
  "gateway/commit-edges",
  "browser/approvals",
  "browser/pages",
  "reliability/conformance",
];

function rank({ moduleId }: TestSpecification): number {
  const index = SLOW.findIndex((name) => moduleId.endsWith(`/test/${name}.test.ts`));
  return index === -1 ? SLOW.length : index;
}

/** Starts the slow files first, so that none of them is left running alone at the end. */
export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}
