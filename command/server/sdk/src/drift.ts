import type { Entity } from './entities.js'
import type { Call, Json, ListCall } from './scope.js'

/** An event's status. Only an open one can be accepted, reapplied or snoozed, and only a snoozed one woken. */
export type DriftEventStatus = 'open' | 'accepted' | 'reapplied' | 'snoozed'

/** One leaf that differs. */
export interface Difference {
  /** Such as `/tags/Owner`. */
  pointer: string
  catalogValue: Json
  actualValue: Json
}

/** A property, or the edges of one type, on which the catalog and a Terraform state disagree. Times are RFC 3339, in UTC. */
export interface DriftEvent {
  id: string
  /** Null in the default project. */
  projectId: string | null
  envId: string
  entityId: string
  entityName: string
  entityTypeName: string
  /** What differs. The values of a relationship are sorted lists of the targets' names. */
  subject: 'property' | 'relationship'
  /** The top-level property, or `relationship.TYPE`. */
  fieldPath: string
  catalogValue: Json
  actualValue: Json
  differences: Difference[]
  source: string
  resourceAddress: string
  status: DriftEventStatus
  snoozedUntil: string | null
  /** The actor, while it is snoozed. */
  snoozedBy: string | null
  /** When it was last seen. */
  detectedAt: string
  firstDetectedAt: string
  /** When its status last changed. */
  updatedAt: string
  /** The resource's id has changed along with the value. */
  replaced: boolean
  /** The actor, `reconciler`, or null. */
  resolvedBy: string | null
}

/** What a reapply returns. */
export interface Reapplication {
  event: DriftEvent
  entity: Entity
  /** The instance Actions of the entity's type. None was run. */
  actions: string[]
}

/** Selects the events that pass every filter given. */
export interface DriftEventQuery extends ListCall {
  status?: DriftEventStatus | undefined
  /** The entity's type. */
  kind?: string | undefined
  /** The entity's name or id. */
  entityId?: string | undefined
  /** The earliest `detectedAt`. */
  since?: Date | string | undefined
  /** What to sort by. A scan moves `detectedAt`, the default, so use one of the others to go through many pages. */
  order?: 'detectedAt' | 'firstDetectedAt' | 'id' | undefined
}

/** Names one event. */
export interface EventCall extends Call {
  id: string
}

/** Names one event to accept. */
export interface AcceptCall extends EventCall {
  /** Records the value even if that exceeds a limit. */
  force?: boolean | undefined
}

/** Names one event, and how long to hide it. */
export interface SnoozeCall extends EventCall {
  /** Seconds from now. The default is a day, and the maximum is 30 days. */
  untilSeconds?: number | undefined
}

/** An environment's drift events, newest first. */
export interface DriftEvents {
  /** Returns the first page. */
  list(query: DriftEventQuery): Promise<DriftEvent[]>
  /** Yields them all, and fetches each page when it is needed. */
  iterate(query: DriftEventQuery): AsyncGenerator<DriftEvent, void>
  /** Counts the open ones. */
  count(call: Call): Promise<{ count: number }>
  /** Returns one, whatever its status. */
  get(call: EventCall): Promise<DriftEvent>
  /** Writes the state's value into the catalog. */
  accept(call: AcceptCall): Promise<DriftEvent>
  /** Records that the infrastructure should go back to the catalog's value. */
  reapply(call: EventCall): Promise<Reapplication>
  /** Hides the event for a time. */
  snooze(call: SnoozeCall): Promise<DriftEvent>
  /** Ends the event's snooze. */
  wake(call: EventCall): Promise<DriftEvent>
}
