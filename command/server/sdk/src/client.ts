import type { ApplyCall, ApplyResult } from './apply.js'
import { Connection, type Query } from './connection.js'
import type { DriftEvents, DriftEventQuery } from './drift.js'
import type { Audit, DiffCall, Entities, EntityQuery, EnvironmentDiff, QueryCall } from './entities.js'
import type { Runs } from './runs.js'
import type { Drift } from './scans.js'
import type { Call } from './scope.js'

/** A client of one server. Its methods throw TerrantulaError for a reply outside 2xx, and never retry. */
export interface Client {
  readonly drift: Drift
  readonly driftEvents: DriftEvents
  readonly entities: Entities
  readonly runs: Runs
  /** Plans or applies a request. Items that fail (207) do not throw: look at `failed`. */
  apply(call: ApplyCall): Promise<ApplyResult>
  /** Checks every entity against its rules and limits. */
  audit(call: Call): Promise<Audit>
  /** Compares the environment with another. */
  diff(call: DiffCall): Promise<EnvironmentDiff>
}

/** Returns a client of the server at `baseUrl`, which may end in a proxy's path prefix. It sends nothing yet. */
export function createClient(baseUrl: string | URL, token: string): Client {
  const server = new Connection(baseUrl, token)
  const events = 'drift-events'
  const runs = 'action-runs'
  // Every other field is sent, so that the server refuses a misspelt dryRun instead of never seeing it.
  const postFields = <Value>({ orgId, projectId, envName, signal, ...fields }: Call, path: readonly string[]): Promise<Value> =>
    server.post({ orgId, projectId, envName, signal }, path, fields)
  return {
    drift: {
      scan: (call) => postFields(call, [events, 'scan']),
      preview: (call) => postFields(call, ['drift-preview']),
      sources: (call) => server.get(call, ['drift-sources']),
      status: (call) => server.get(call, ['drift-status']),
      forget: (call) => postFields(call, ['drift-forget']),
    },
    driftEvents: {
      list: async (query) => server.get(query, [events], driftParameters(query)),
      iterate: (query) => server.iterate(query, [events], driftParameters(query)),
      count: (call) => server.get(call, [events, 'count']),
      get: (call) => server.get(call, [events, call.id]),
      accept: (call) => server.post(call, [events, call.id, 'accept'], { force: call.force || undefined }),
      reapply: (call) => server.post(call, [events, call.id, 'reapply']),
      snooze: (call) => server.post(call, [events, call.id, 'snooze'], { untilSeconds: call.untilSeconds }),
      wake: (call) => server.post(call, [events, call.id, 'wake']),
    },
    entities: {
      list: (query) => server.get(query, ['entities'], entityParameters(query)),
      iterate: (query) => server.iterate(query, ['entities'], entityParameters(query)),
      query: (call) => server.get(call, ['query'], queryParameters(call)),
      impact: (call) => server.get(call, ['entities', call.name, 'impact'], { entityType: call.entityType }),
    },
    runs: {
      start: (call) => postFields(call, [runs]),
      startBatch: (call) => postFields(call, ['action-batches']),
      list: (query) => server.get(query, [runs], { limit: query.limit }),
      iterate: (query) => server.iterate(query, [runs], { limit: query.limit }),
      get: (call) => server.get(call, [runs, call.id]),
      sync: (call) => server.post(call, [runs, 'sync']),
      cancel: (call) => server.post(call, [runs, call.id, 'cancel']),
    },
    audit: (call) => server.get(call, ['audit']),
    diff: (call) => server.get(call, ['diff'], { to: call.to }),
    apply: (call) => postFields(call, ['apply']),
  }
}

function driftParameters({ status, kind, entityId, since, order, limit }: DriftEventQuery): Query {
  return { status, kind, entityId, since: since instanceof Date ? since.toISOString() : since, order, limit }
}

function entityParameters({ entityType, state, cell, labels = {}, where, limit }: EntityQuery): Query {
  return { entityType, state, cell, label: Object.entries(labels).map(([key, value]) => `${key}=${value}`), where, limit }
}

function queryParameters(call: QueryCall): Query {
  const { columns, sort, reverse, countBy } = call
  return { ...entityParameters(call), columns: columns?.join(', '), sort, reverse: reverse ? 'true' : undefined, countBy }
}
