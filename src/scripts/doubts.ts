// The warnings for what only the guest can see. It sends a kind and a name, so that a script cannot word a warning.

const WORDING = {
  listField: (name: string) =>
    `read \`${name}\` of an array, which has no fields. That array is already the rows, so use it as it is.`,
  caught: (name: string) =>
    `threw a ${name} that the script caught, so the result may lack data. Log the error to see its message.`,
  standInField: (name: string) =>
    `read \`${name}\` of a write's reply, and no later write uses it. That reply does not exist yet, so a test of it means nothing.`,
};

export type DoubtKind = keyof typeof WORDING;
export const DOUBT_KINDS = Object.keys(WORDING) as DoubtKind[];

export const doubtWarning = (kind: DoubtKind, name: string, line: number | undefined): string =>
  `${line ? `Line ${line}` : "The script"} ${WORDING[kind](name.replace(/[^\p{L}\p{N}_.$-]/gu, "?"))}`;
