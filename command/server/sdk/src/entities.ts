import type { Json, ListCall } from './scope.js'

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
}

/** An environment's entities, by type and then name. */
export interface Entities {
  /** Returns the first page. */
  list(query: EntityQuery): Promise<Entity[]>
  /** Yields them all, and fetches each page when it is needed. */
  iterate(query: EntityQuery): AsyncGenerator<Entity, void>
}
