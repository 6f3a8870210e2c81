import type { ApplyResult } from './apply.js'

/** The body of an error. An apply that was refused has its result's fields as well. */
export interface ErrorBody extends Partial<ApplyResult> {
  error: string
  code: string
}

/** A reply outside 2xx, or one that is not JSON. */
export class TerrantulaError extends Error {
  override readonly name: string = 'TerrantulaError'
  /** The HTTP status. */
  readonly status: number
  /**
   * The server's body. If the reply is not the server's, as from a proxy, `code`
   * is `unexpected-reply` and `error` is the reply's text.
   */
  readonly body: ErrorBody

  constructor(status: number, body: ErrorBody) {
    super(`the server answered ${status}: ${body.error.slice(0, 1000) || body.code}`)
    this.status = status
    this.body = body
  }
}
