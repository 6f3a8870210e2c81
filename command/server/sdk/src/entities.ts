import type { Change, Finding } from './apply.js'
import type { Call, Json, ListCall } from './scope.js'

/** An entity as the catalog has it. */
export interface Entity {
  kind: 'Entity'
  id: string
  entityType: string
  name: string
  state: string
  properties: Record<string, Json>
  labels: Record<string, string>
  cells: string[]
  preventDestroy?: boolean
  metrics: Record<string, Json>
}

/** Selects the entities that pass every filter given. */
export interface EntityQuery extends ListCall {
  entityType?: string | undefined
  state?: string | undefined
  /** A cell, whose children's members count too. */
  cell?: string | undefined
  labels?: Readonly<Record<string, string>> | undefined
  /** An HCL expression, such as `plan == "premium"`. */
  where?: string | undefined
}

/** Asks for entities, columns of them, or counts. Each text is an expression like `where`. */
export interface QueryCall extends Omit<EntityQuery, 'limit'> {
  columns?: readonly string[] | undefined
  sort?: string | undefined
  reverse?: boolean | undefined
  countBy?: string | undefined
}

/** Has `entities`, or `columns` and `rows`, or `counts`. */
export interface QueryResult {
  entities?: Entity[]
  columns?: string[]
  rows?: Json[][]
  counts?: { value: Json; count: number }[]
  /** How many entities were left out because `where` used a null. */
  leftOutForNull: number
}

/** Names one entity. */
export interface EntityCall extends Call {
  /** Its name or id. */
  name: string
  /** Needed if two types share the name. */
  entityType?: string | undefined
}

/** An entity that reaches another through relationships. */
export interface Impacted {
  address: string
  depth: number
  /** The address of the first relationship on the way. */
  via: string
}

/** The verdict on a whole environment. */
export interface Audit {
  rules: { entityType: string; rule: string; severity: 'error' | 'warning'; passed: number; failed: { address: string; message: string }[] }[]
  /** The exceeded limits, and the rules that could not be evaluated. */
  findings: Finding[]
}

/** Names the environment to compare with. */
export interface DiffCall extends Call {
  to: string
}

/** What would make one environment like another. */
export interface EnvironmentDiff {
  from: string
  to: string
  changes: Change[]
}

/** An environment's entities, by type and then name. */
export interface Entities {
  /** Returns the first page. */
  list(query: EntityQuery): Promise<Entity[]>
  /** Yields them all, and fetches each page when it is needed. */
  iterate(query: EntityQuery): AsyncGenerator<Entity, void>
  /** Returns the whole result of a query at once. */
  query(call: QueryCall): Promise<QueryResult>
  /** Returns everything that reaches an entity, in the order of a tree. */
  impact(call: EntityCall): Promise<Impacted[]>
}
