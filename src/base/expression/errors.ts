/** The expression is not valid, or does not fit the data. */
export class ExpressionError extends Error {}

/** The expression may be well formed, but asks for something that the language lacks. */
export class UnsupportedError extends ExpressionError {}

/** The expression ran out of its budget. */
export class TooCostlyError extends ExpressionError {}
