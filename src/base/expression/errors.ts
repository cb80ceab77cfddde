/** The expression is not valid, or does not fit the data. */
export class ExpressionError extends Error {
  /** The value at fault. It is kept out of `message`, because a configured expression may read what the agent may not. */
  readonly got: string | undefined;

  constructor(message: string, got?: string) {
    super(message);
    this.got = got;
  }
}

/** The expression may be well formed, but asks for something that the language lacks. */
export class UnsupportedError extends ExpressionError {}

/** The expression ran out of its budget. */
export class TooCostlyError extends ExpressionError {}
