import type { ApplyResult } from './apply.js'
import type { Call, Json, ListCall } from './scope.js'

/** Pending and running are unfinished. Only a dry run is `previewed`. */
export type RunStatus = 'previewed' | 'pending' | 'running' | 'succeeded' | 'failed' | 'cancelled'

/** One run of an Action. Times are RFC 3339, in UTC. */
export interface Run {
  id: string
  action: string
  status: RunStatus
  entityType: string
  entityName: string
  actor: string
  parameters: Record<string, Json>
  /** The member that was chosen for each recommendation. */
  recommendations: Record<string, { id: string; name: string; properties: Record<string, Json> }>
  /** The trigger's type. */
  trigger: string
  /** Why it failed, or why it cannot advance. */
  error: string | null
  /** From the trigger, such as the `url` of a pull request. */
  metadata: Record<string, Json>
  createdAt: string
  updatedAt: string
  deadline: string
  /** The id that the runs which were started together share. */
  batch?: string
  /** Its trigger has succeeded, and no scan has seen the result yet. */
  waitsForScan?: true
}

/** A file that a run's pull request changes. */
export interface RunFile {
  path: string
  /** For a file that is replaced whole. */
  content?: string
  /** The lines that change, in unified format, if the file exists and is not deleted. */
  diff?: string
  deleted?: true
  /** Why a whole file could not be compared with the base branch. */
  baseError?: string
}

/** A run, with what it does if it succeeds. */
export interface PlannedRun extends Run {
  plan: ApplyResult
  /** If runs share a pull request, the first has all of its files. */
  files: RunFile[]
}

/** The runs of one Action that were previewed or started together. */
export interface Batch {
  id: string
  /** By the name of their entity. */
  runs: PlannedRun[]
  /** The matches that fail the Action's `when`, or have an unfinished run. */
  leftOut: { address: string; reason: string }[]
  /** How many entities were not selected because `where` used a value that is null. */
  leftOutForNull: number
  /** What happens if all of them succeed. */
  plan: ApplyResult
  digest: string
}

/** What a run and a batch both take. */
export interface StartCall extends Call {
  action: string
  parameters?: Readonly<Record<string, Json>> | undefined
  /** Previews, and neither writes nor sends anything. */
  dryRun?: boolean | undefined
  /** With `digest`, from a preview. The call is then refused unless it does what that showed. */
  id?: string | undefined
  digest?: string | undefined
}

/** Asks for one run. */
export interface StartRunCall extends StartCall {
  /** The name or id, for an instance Action. */
  entity?: string | undefined
  /** The id of the drift event that it is run for. */
  drift?: string | undefined
}

/** Asks for a run on each entity that an expression selects. */
export interface StartBatchCall extends StartCall {
  where: string
  /** Starts only the first runs, by name. */
  limit?: number | undefined
}

/** Names one run, by its id or the start of it. */
export interface RunCall extends Call {
  id: string
}

/** An environment's runs of Actions, newest first. */
export interface Runs {
  /** Previews or starts a run. A trigger that fails does not throw: look at `status`. */
  start(call: StartRunCall): Promise<PlannedRun & { digest: string }>
  /** The same for many entities. If any run cannot start, it throws, and none does. */
  startBatch(call: StartBatchCall): Promise<Batch>
  /** Returns the first page. */
  list(query: ListCall): Promise<Run[]>
  /** Yields them all, and fetches each page when it is needed. */
  iterate(query: ListCall): AsyncGenerator<Run, void>
  get(call: RunCall): Promise<Run>
  /** Advances the unfinished runs now, and returns them. */
  sync(call: Call): Promise<Run[]>
  /** Stops a run. `sharedWith` names the entities of the runs that share its pull request, and so end with it. */
  cancel(call: RunCall): Promise<Run & { sharedWith?: string[] }>
}
