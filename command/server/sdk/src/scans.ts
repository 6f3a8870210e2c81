import type { ApplyCall, Finding } from './apply.js'
import type { DriftEvent } from './drift.js'
import type { RunStatus } from './runs.js'
import type { Call, Json } from './scope.js'

/** How the scans of a declared drift source are going. */
export interface DriftSourceStatus {
  name: string
  status: 'ok' | 'failed' | 'never'
  error: string | null
  lastAttemptAt: string | null
  lastSuccessAt: string | null
  /** How many states the attempt read whole. */
  states: number
}

/** An entity that a state has held. */
export interface TrackedEntity {
  address: string
  /** The state, such as `bare-tf:prod.tfstate`. */
  source: string
  status: 'current' | 'stale' | 'missing' | 'unwatched'
  lastSeenAt: string
}

/** How the reading of one state went. */
export interface StateReport {
  /** The state, such as `bare-tf:prod.tfstate`. */
  source: string
  /** The name of the declared source that read it. */
  driftSource: string | null
  status: 'ok' | 'failed'
  error: string | null
  /** How many entities were compared. */
  observed: number
  /** The sensitive fields that were left out, as `TYPE.FIELD`. */
  withheld: string[]
}

/** An entity that a state gives and the catalog lacks. */
export interface UnmanagedEntity {
  address: string
  source: string
  resourceAddress: string
}

/** Whether the catalog and the states agree, with the counts that are not elsewhere in the result. */
export interface Verdict {
  /** True only if something was compared, every state was read, and nothing is left to look at. */
  noDrift: boolean
  compared: number
  failedStates: number
  /** Sources left to clients that were never scanned, or whose last scan failed. */
  unconfirmedSources: number
  unusedMaps: number
  ambiguousEntities: number
  withheldFields: number
}

/** An unfinished run that a scan has news of, or that waits for a scan. */
export interface ScannedRun {
  id: string
  action: string
  address: string
  /** After the scan. */
  status: RunStatus
  /** The fields that differ, but have no event because the run is changing them. */
  changing: string[]
  /** It waited for a scan, and its whole result has been seen. */
  observed: boolean
  /** The fields that it still waits for. */
  awaited: string[]
}

/** What a scan found. Entities are given by their addresses. */
export interface ScanResult {
  /** One entry for each state that was read. */
  sources: StateReport[]
  /** States that held entities, and no longer exist. */
  vanishedStates: string[]
  /** The declared sources that this scan did not read. */
  skippedSources: DriftSourceStatus[]
  opened: number
  refreshed: number
  closed: number
  /** How many events are snoozed afterwards. */
  snoozed: number
  /** The events that are open afterwards. */
  events: DriftEvent[]
  missing: string[]
  /** The resource addresses behind `unmanagedEntities`. */
  unmanaged: string[]
  unmanagedEntities: UnmanagedEntity[]
  /** Entities whose resource no map looks at any more. */
  unwatched: string[]
  renamed: { from: string; to: string }[]
  /** Entities of mapped types that no state has held, or that were forgotten. */
  untracked: string[]
  /** Properties that a map names and the catalog has, but that no resource has given for the entity. */
  unobserved: { address: string; fieldPath: string }[]
  runs: ScannedRun[]
  verdict: Verdict
  findings: Finding[]
}

/** Asks the server to scan. */
export interface ScanCall extends Call {
  /** Reports the same, and writes nothing. */
  dryRun?: boolean | undefined
}

/** Selects the entities to forget: some by address, or all that are missing or unwatched. */
export type ForgetCall = Call & ({ addresses: readonly string[]; all?: never } | { all: true; addresses?: never })

/** Asks what a Terraform plan would do. */
export interface PreviewCall extends Call {
  /** What `tofu show -json FILE` prints, parsed. It goes to the server with its secrets, which the server does not keep. */
  plan: Json
  /** The name of a drift source; needed if there are several. */
  source?: string | undefined
  /** The location of the plan's state; needed if a map uses `state.location` or `state.matches`. */
  state?: string | undefined
  /** Compares with the catalog as this request would leave it. */
  blueprint?: Pick<ApplyCall, 'items' | 'deletions' | 'moves' | 'blueprint' | 'prune'> | undefined
}

/** A field of an entity that a Terraform plan changes. */
export interface PlannedChange {
  address: string
  subject: 'property' | 'relationship'
  fieldPath: string
  catalogValue: Json
  before: Json
  /** Null if the effect is `unknown`. */
  after: Json
  effect: 'opens' | 'changes' | 'resolves' | 'unknown'
}

/** What a Terraform plan would do to the drift. Entities are given by their addresses. */
export interface DriftPreview {
  changes: PlannedChange[]
  /** Entities that the plan adds and the catalog lacks. */
  created: string[]
  /** Entities that the plan removes and the catalog has. */
  destroyed: string[]
  renamed: { from: string; to: string }[]
  /** Unfinished runs whose work the plan does, if there are any. That work is no drift. */
  runs?: { id: string; action: string; address: string; changing: string[] }[]
  findings: Finding[]
}

/** An environment's scans, and what they have seen. */
export interface Drift {
  /** Has the server read its sources now. A state that cannot be read does not throw: look at `verdict`. */
  scan(call: ScanCall): Promise<ScanResult>
  /** Previews a Terraform plan, and writes nothing. A broken limit or rule does not throw: look at `findings`. */
  preview(call: PreviewCall): Promise<DriftPreview>
  /** Returns the declared sources, by name. */
  sources(call: Call): Promise<DriftSourceStatus[]>
  /** Returns the entities that a state has held, by address. */
  status(call: Call): Promise<TrackedEntity[]>
  /** Stops tracking missing or unwatched entities, and returns them as they were. They stay in the catalog. */
  forget(call: ForgetCall): Promise<TrackedEntity[]>
}
