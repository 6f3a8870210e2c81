/** A stored value. Numbers are doubles here, though the catalog keeps them exactly. */
export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json }

/** The environment that a call is about. Each name is `default` unless others were made. */
export interface Scope {
  orgId: string
  projectId: string
  envName: string
}

/** What every call takes. */
export interface Call extends Scope {
  /** Rejects the call with the signal's reason. A write may have happened all the same. */
  signal?: AbortSignal | undefined
}

/** What every list takes. */
export interface ListCall extends Call {
  /** The number of entries in a page: 1 to 500, and 100 by default. */
  limit?: number | undefined
}
