import type { Call, Json } from './scope.js'

/** The kinds that define things, as opposed to entities and relationships. */
export type DefinitionKind = 'EntityType' | 'Secret' | 'Cell' | 'RelationshipType' | 'Action' | 'DriftSource'

/** Every kind that a result can name. */
export type Kind = DefinitionKind | 'Entity' | 'Relationship' | 'Blueprint'

/** A definition in its wire form, whose other fields the server checks. */
export interface DefinitionItem {
  kind: DefinitionKind
  name: string
  [field: string]: Json
}

/** Declares an entity. */
export interface EntityItem {
  kind: 'Entity'
  entityType: string
  name: string
  /** If omitted, the initial state at creation, and left alone afterwards. */
  state?: string
  properties?: Readonly<Record<string, Json>>
  labels?: Readonly<Record<string, string>>
  cells?: readonly string[]
  preventDestroy?: boolean
}

/** Declares a relationship between two entities, by their names. */
export interface RelationshipItem {
  kind: 'Relationship'
  relationshipType: string
  from: string
  to: string
  fromType?: string
  toType?: string
  state?: string
  properties?: Readonly<Record<string, Json>>
  labels?: Readonly<Record<string, string>>
}

/** Anything that a request can declare. */
export type Item = DefinitionItem | EntityItem | RelationshipItem

/** A bulk upsert. */
export interface ApplyCall extends Call {
  items: readonly Item[]
  deletions?: readonly { kind: DefinitionKind; name: string }[] | undefined
  /**
   * Renames: two names of entities with their `entityType`, or two addresses. An address may be that of a type, a
   * cell, a property or a state, such as `entity_type.Tenant.property.owner`.
   */
  moves?: readonly { entityType?: string; from: string; to: string }[] | undefined
  /** The owner of the items. */
  blueprint?: { name: string; prune?: boolean; pruneLimit?: number; driftIntervalSeconds?: number } | undefined
  /** Limits the request to these addresses. */
  targets?: readonly string[] | undefined
  /** Codes of warnings that count as errors. */
  failOn?: readonly string[] | undefined
  /** Plans, and writes nothing. */
  dryRun?: boolean | undefined
  /** Writes nothing if any item fails. */
  atomic?: boolean | undefined
  /** Allows schema edits that destroy data. */
  force?: boolean | undefined
  /** Deletes what the blueprint owns and no longer declares. */
  prune?: boolean | undefined
}

/** Names one item. A relationship's `name` is `FROM->TO`. */
export interface Entry {
  kind: Kind
  name: string
  address: string
  /** Only if it is not the request's. */
  env?: string
}

/** A dry run's items, by what would happen to them. */
export interface Diff {
  created: Entry[]
  updated: (Entry & { changedFields?: string[] })[]
  unchanged: Entry[]
  /** As requested. */
  deleted: Entry[]
  /** Everything else that would be deleted. */
  cascaded: Entry[]
}

/** One record that is different afterwards. */
export interface Change {
  kind: Kind
  name: string
  address: string
  /** Null for schema. */
  env: string | null
  action: 'create' | 'update' | 'move' | 'delete'
  cause: 'declared' | 'requested' | 'cascade' | 'replace' | 'prune' | 'force' | 'moved'
  /** The address of the item that caused this change, if that is a different item. */
  because?: string
  before: Record<string, Json> | null
  after: Record<string, Json> | null
  /** The moves of a schema item, and of its properties and states. The data that they rewrite has no change. */
  moves?: Move[]
}

/** A rename of a type, a cell, a property or a state. */
export interface Move {
  from: string
  to: string
  /** Its place, from 1, among the moves of the plan. */
  step: number
  /** How many records it rewrites, for each environment that has any. */
  counts: { env: string; entities: number; relationships: number; events: number; runs: number }[]
}

/** An error, warning or note about a request. */
export interface Finding {
  code: string
  severity: 'error' | 'destructive' | 'warning'
  summary: string
  detail: string
  addresses: string[]
  range: { file: string; line: number; column: number } | null
  /** A JSON pointer into the item. */
  path?: string
  /** HCL to paste into a blueprint. */
  suggestion?: string
}

/** What a request did, or would do. */
export interface ApplyResult {
  formatVersion: string
  succeeded: Entry[]
  failed: (Entry & { error: string })[]
  skipped: (Entry & { reason: string })[]
  /** Dry runs only. */
  diff?: Diff
  changes: Change[]
  findings: Finding[]
  requiresForce: boolean
  /** Whether the changes are in the catalog. */
  applied: boolean
  /** The project's revision afterwards. */
  revision: number
}
