export type OperationToolIndex = Record<string, never>;
