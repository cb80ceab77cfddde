import type { RequestContext } from "../audit/invocation.ts";
import { type Draft, isOpen } from "../state/stores/drafts/types.ts";
import { planContentOf } from "./content.ts";
import { plansOf } from "./save.ts";

const MAX_LISTED_RANGES = 20;
const MAX_REPLY_WARNINGS = 5;

/** Ascending numbers as text, with runs shortened: `1-3, 7`. */
export function numberRanges(numbers: number[], maxRanges = Number.POSITIVE_INFINITY): string {
  const ranges: [number, number][] = [];
  for (const number of numbers) {
    const last = ranges.at(-1);
    if (last && last[1] === number - 1) last[1] = number;
    else ranges.push([number, number]);
  }
  const texts = ranges.slice(0, maxRanges).map(([from, to]) => (from === to ? `${from}` : `${from}-${to}`));
  return `${texts.join(", ")}${ranges.length > maxRanges ? ` and others, ${numbers.length} in all` : ""}`;
}

export const stepsText = (numbers: number[]): string =>
  `${numbers.length === 1 ? "Step" : "Steps"} ${numberRanges(numbers, MAX_LISTED_RANGES)}`;

function fateOf(duplicate: NonNullable<Draft["duplicate"]>): string {
  if (isOpen(duplicate)) return "is still waiting to be sent";
  return duplicate.state === "sent" ? "was sent" : "may have taken effect";
}

const ASK_THE_USER = "Make sure that the user wants it a second time.";
const IDENTICAL_WRITE = "An identical write";

export function duplicateWarnings({ duplicate }: Draft, { includeOpen = false } = {}): string[] {
  if (!duplicate || (isOpen(duplicate) && !includeOpen)) return [];
  const time = isOpen(duplicate) ? "" : ` at ${new Date(duplicate.changedAt).toISOString()}`;
  return [`${IDENTICAL_WRITE} (draft ${duplicate.id}) ${fateOf(duplicate)}${time}. ${ASK_THE_USER}`];
}

/** The groups of writes that watch the same data. Sending the first of a group can turn the others into conflicts. */
export function overlappingWrites<Write extends Pick<Draft, "watches">>(writes: Write[]): Write[][] {
  const watchers = writes.flatMap((write) => (write.watches ?? []).map((key) => ({ key, write })));
  const groups = Map.groupBy(watchers, ({ key }) => key).values();
  return Array.from(groups, (group) => group.map(({ write }) => write)).filter((group) => group.length > 1);
}

/** The script's warnings can quote what it read, which another connection may have no right to. */
function scriptWarnings({ caller }: RequestContext, plan: Draft): string[] {
  const { warnings } = planContentOf(plan);
  if (warnings.length === 0 || caller.connectionId === plan.connectionId) return warnings;
  return ["Another connection made this plan, and its script had warnings. The plan's page shows them."];
}

/** The steps that have been sent although an identical write had gone before them. */
async function sentDuplicateWarnings(context: RequestContext, plan: Draft): Promise<string[]> {
  const stored = plan.stepCounts?.sent ? await plansOf(context).replyWarnings(plan.id) : [];
  const numbers = stored.filter(({ warning }) => warning.startsWith(IDENTICAL_WRITE)).map(({ number }) => number);
  if (numbers.length === 0) return [];
  return [`${stepsText(numbers)}: sent after an identical write that was sent, or may have been. Tell the user.`];
}

/** What the replies to a plan's steps warned of, each warning once. `planWarnings` covers duplicates. */
export async function replyWarnings(context: RequestContext, plan: Draft): Promise<string[]> {
  const stored = plan.stepCounts?.sent ? await plansOf(context).replyWarnings(plan.id) : [];
  const others = stored.filter(({ warning }) => !warning.startsWith(IDENTICAL_WRITE));
  const groups = [...Map.groupBy(others, ({ warning }) => warning)];
  const stepsOf = (entries: { number: number }[]) =>
    stepsText([...new Set(entries.map(({ number }) => number))].sort((a, b) => a - b));
  const listed = groups.slice(0, MAX_REPLY_WARNINGS).map(([warning, group]) => `${stepsOf(group)}: ${warning}`);
  const rest = groups.slice(MAX_REPLY_WARNINGS).flatMap(([, group]) => group);
  return rest.length > 0 ? [...listed, `${stepsOf(rest)}: further warnings.`] : listed;
}

/** What an agent must know of a plan each time it hears of it: the script's warnings, duplicates and likely conflicts. */
export async function planWarnings(context: RequestContext, plan: Draft): Promise<string[]> {
  const [duplicates, steps] = await Promise.all([
    plansOf(context).duplicates(plan.id),
    plansOf(context).steps(plan.id),
  ]);
  const byFate = Map.groupBy(duplicates, ({ duplicate }) => fateOf(duplicate));
  const duplicateTexts = Array.from(byFate, ([fate, group]) => {
    const numbers = group.map(({ number }) => number);
    return `${stepsText(numbers)}: an identical write (as in draft ${group[0]?.duplicate.id}) ${fate}. ${ASK_THE_USER}`;
  });
  const overlapping = overlappingWrites(steps.filter(isOpen)).flatMap((group) =>
    group.slice(1).map(({ number }) => number),
  );
  const overlapText = `${stepsText([...new Set(overlapping)].sort((a, b) => a - b))}: an earlier step depends on the same data. If it changes that data, this ends as a conflict and needs a new plan.`;
  return [
    ...scriptWarnings(context, plan),
    ...(await sentDuplicateWarnings(context, plan)),
    ...duplicateTexts,
    ...(overlapping.length > 0 ? [overlapText] : []),
  ];
}
