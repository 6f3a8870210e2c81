// A user of the packed SDK. command/sdk_test.go compiles it and runs it against a
// server that has the example fleet, with drift on three properties.
import {
  type ApplyResult, createClient, type DriftEvent, type DriftSourceStatus, type Entity, type Item, type ScanResult, type StateReport,
  type DriftPreview, TerrantulaError, type TrackedEntity, type Verdict,
} from '@terrantula/sdk'

declare const process: { env: Record<'TERRANTULA_BASE_URL' | 'TERRANTULA_TOKEN' | 'PROXY_URL', string> }

const { TERRANTULA_BASE_URL: url, TERRANTULA_TOKEN: token, PROXY_URL: proxy } = process.env
const client = createClient(url + '/', token)
const { drift, driftEvents, entities } = client
const scope = { orgId: 'default', projectId: 'default', envName: 'default' }

function same<T>(got: T, want: T): void {
  if (JSON.stringify(got) !== JSON.stringify(want)) throw new Error(`got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`)
}

/** The compiler holds `fields` against the type, and this holds them against the reply. */
function hasFields<T extends object>(reply: T, fields: { [Key in keyof T]: 1 }): void {
  same(Object.keys(reply).sort(), Object.keys(fields).sort())
}

async function thrown<E extends Error>(type: new (...parts: never[]) => E, call: () => unknown): Promise<E> {
  try {
    await call()
  } catch (error) {
    if (error instanceof type) return error
    throw error
  }
  throw new Error(`no ${type.name} from ${call}`)
}

async function refused(status: number, call: () => unknown): Promise<TerrantulaError> {
  const error = await thrown(TerrantulaError, call)
  same(error.status, status)
  return error
}

async function collect<T>(all: AsyncIterable<T>): Promise<T[]> {
  const collected: T[] = []
  for await (const one of all) collected.push(one)
  return collected
}

async function testEventLists(): Promise<void> {
  const all = await driftEvents.list(scope)
  same(all.length, 3)
  same(await driftEvents.count(scope), { count: 3 })
  same(await driftEvents.list({ ...scope, limit: 2 }), all.slice(0, 2))
  same(await collect(driftEvents.iterate({ ...scope, limit: 1 })), all)
  same((await driftEvents.list({ ...scope, status: 'open', kind: 'Cluster', entityId: 'use1' })).length, 1)
  for (const filter of [{ status: 'accepted' }, { kind: 'Tenant' }, { since: new Date('2999-01-01') }, { since: '2999-01-01T00:00:00+02:00' }] as const) {
    same(await driftEvents.list({ ...scope, ...filter }), [])
  }
  hasFields<DriftEvent>(all[0]!, {
    id: 1, projectId: 1, envId: 1, entityId: 1, entityName: 1, entityTypeName: 1, fieldPath: 1, catalogValue: 1, actualValue: 1, differences: 1,
    source: 1, resourceAddress: 1, status: 1, snoozedUntil: 1, detectedAt: 1, firstDetectedAt: 1, updatedAt: 1, resolvedBy: 1, replaced: 1,
    subject: 1, snoozedBy: 1,
  })
  await refused(400, () => driftEvents.list({ ...scope, limit: 501 }))
  // @ts-expect-error: there is no such status
  await refused(400, () => driftEvents.list({ ...scope, status: 'closed' }))
}

async function testResolutions(): Promise<void> {
  const [first, second, third] = (await driftEvents.list(scope)).map(({ id }) => ({ ...scope, id }))
  const accepted = await driftEvents.accept(first!)
  same([accepted.status, accepted.resolvedBy], ['accepted', 'sdk'])
  same(await driftEvents.get(first!), accepted)
  same((await refused(404, () => driftEvents.snooze(first!))).body.code, 'not-found')

  const { event, entity, actions } = await driftEvents.reapply(second!)
  same([event.status, entity.id, actions], ['reapplied', event.entityId, ['RestoreCluster']])

  await thrown(TypeError, () => driftEvents.snooze({ ...third!, untilSeconds: NaN }))
  const snoozed = await driftEvents.snooze({ ...third!, untilSeconds: 3600 })
  same(Date.parse(snoozed.snoozedUntil!) - Date.parse(snoozed.updatedAt), 3600_000)
  same(await driftEvents.count(scope), { count: 0 })

  const woken = await driftEvents.wake(third!)
  same([snoozed.snoozedBy, woken.status, woken.snoozedBy], ['sdk', 'open', null])
  await refused(404, () => driftEvents.wake(third!))
}

async function testScans(): Promise<void> {
  const report = await drift.scan({ ...scope, dryRun: true })
  same([report.opened, report.events.length, report.verdict.noDrift], [1, 2, false])
  same(await driftEvents.count(scope), { count: 1 })
  hasFields<ScanResult>(report, {
    sources: 1, vanishedStates: 1, skippedSources: 1, opened: 1, refreshed: 1, closed: 1, snoozed: 1, events: 1, missing: 1,
    unmanaged: 1, unmanagedEntities: 1, unwatched: 1, renamed: 1, untracked: 1, unobserved: 1, runs: 1, verdict: 1, findings: 1,
  })
  hasFields<StateReport>(report.sources[0]!, { source: 1, driftSource: 1, status: 1, error: 1, observed: 1, withheld: 1 })
  hasFields<Verdict>(report.verdict, {
    noDrift: 1, compared: 1, failedStates: 1, unconfirmedSources: 1, unusedMaps: 1, ambiguousEntities: 1, withheldFields: 1,
  })
  // @ts-expect-error: it is dryRun
  await refused(400, () => drift.scan({ ...scope, dryrun: true }))

  const was = { arn: 'arn:aws:eks:us-east-1', version: '1.30', enabled_cluster_log_types: [], tags: {} }
  const change = { actions: ['update'], before: was, after: { ...was, version: '1.31' } }
  const plan = { format_version: '1.2', resource_changes: [{ mode: 'managed', type: 'aws_eks_cluster', name: 'use1', change }] }
  const preview = await drift.preview({ ...scope, plan })
  hasFields<DriftPreview>(preview, { changes: 1, created: 1, destroyed: 1, renamed: 1, findings: 1 })
  same(preview.changes, [{
    address: 'entity.Cluster.use1', subject: 'property', fieldPath: 'version', catalogValue: '1.30', before: '1.30', after: '1.31', effect: 'opens',
  }])
  await refused(422, () => drift.preview({ ...scope, plan: { ...plan, errored: true } }))

  const [source] = await drift.sources(scope)
  same([source?.name, source?.status], ['prod', 'ok'])
  hasFields<DriftSourceStatus>(source!, { name: 1, status: 1, error: 1, lastAttemptAt: 1, lastSuccessAt: 1, states: 1 })

  // This map puts two more tenants on a cluster that has two, and can take three.
  const names = '{ use1 = "acme", euw1 = "initech", apse2 = "wonka" }[self.name]'
  const maps = [{ resourceType: 'aws_eks_cluster', entityType: 'Tenant', name: names, properties: {}, relationships: [{ relationshipType: 'runs_on', to: '"use1"' }] }]
  await client.apply({ ...scope, items: [{ kind: 'DriftSource', name: 'prod', state: ['infra/*.tfstate'], maps }] })
  const moves = (await drift.scan(scope)).events.filter((event) => event.subject === 'relationship')
  same(moves.map((event) => event.actualValue), [['use1'], ['use1']])
  await driftEvents.accept({ ...scope, id: moves[0]!.id })
  await refused(422, () => driftEvents.accept({ ...scope, id: moves[1]!.id }))
  same((await driftEvents.accept({ ...scope, id: moves[1]!.id, force: true })).status, 'accepted')

  const [forgotten] = await drift.forget({ ...scope, addresses: ['entity.Cluster.use1'] })
  hasFields<TrackedEntity>(forgotten!, { address: 1, source: 1, status: 1, lastSeenAt: 1 })
  same((await drift.forget({ ...scope, all: true })).map((one) => one.status), ['unwatched', 'unwatched'])
  same((await drift.status(scope)).map((one) => one.status), ['current', 'current', 'current'])
}

async function testApply(): Promise<void> {
  const labels = { team: 'a&b=c +#?/ü' }
  const good: Item = { kind: 'Entity', entityType: 'Tenant', name: 'good', labels }
  const planned = await client.apply({ ...scope, items: [good], dryRun: true })
  same([planned.applied, planned.diff?.created[0]?.name], [false, 'good'])
  hasFields(planned.changes[0]!, { kind: 1, name: 1, address: 1, env: 1, action: 1, cause: 1, before: 1, after: 1 })
  // @ts-expect-error: it is dryRun
  await refused(400, () => client.apply({ ...scope, items: [good], dryrun: true }))

  const partial = await client.apply({ ...scope, items: [good, { ...good, entityType: 'Nope' }] })
  same([partial.succeeded.map((entry) => entry.address), partial.failed.length], [['entity.Tenant.good'], 1])
  hasFields<ApplyResult>(partial, { formatVersion: 1, succeeded: 1, failed: 1, skipped: 1, changes: 1, findings: 1, requiresForce: 1, applied: 1, revision: 1 })
  same((await entities.list({ ...scope, labels })).map((entity) => entity.name), ['good'])

  await client.apply({ ...scope, items: [{ kind: 'EntityType', name: 'Box' }, { kind: 'Entity', entityType: 'Box', name: 'b' }] })
  const moved = await client.apply({ ...scope, items: [], moves: [{ from: 'entity_type.Box', to: 'entity_type.Crate' }] })
  const move = moved.changes[0]!.moves![0]!
  hasFields(move, { from: 1, to: 1, step: 1, counts: 1 })
  hasFields(move.counts[0]!, { env: 1, entities: 1, relationships: 1, events: 1, runs: 1 })
  await client.apply({ ...scope, items: [], deletions: [{ kind: 'EntityType', name: 'Crate' }] })

  const narrower: Item = { kind: 'EntityType', name: 'Tenant', states: ['pending', 'active'], properties: [{ name: 'plan', type: 'string' }] }
  const { body } = await refused(409, () => client.apply({ ...scope, items: [narrower] }))
  same([body.code, body.requiresForce], ['conflict', true])
  same((await client.apply({ ...scope, items: [narrower], force: true })).applied, true)
}

async function testEntities(): Promise<void> {
  const clusters = await entities.list({ ...scope, entityType: 'Cluster' })
  same(clusters.map((entity) => entity.name), ['apse2', 'euw1', 'use1'])
  same(await entities.list({ ...scope, cell: 'prod' }), clusters)
  same(await entities.list({ ...scope, state: 'draining' }), [])
  same(await collect(entities.iterate({ ...scope, entityType: 'Cluster', limit: 2 })), clusters)
  hasFields<Entity>(clusters[0]!, { kind: 1, id: 1, entityType: 1, name: 1, state: 1, properties: 1, labels: 1, cells: 1, metrics: 1 })
  same((await entities.list({ ...scope, entityType: 'Cluster', where: 'region == "eu-west-1"' })).map((entity) => entity.name), ['euw1'])
  const names = await entities.query({ ...scope, entityType: 'Cluster', columns: ['name', 'upper(name)'], sort: 'name', reverse: true })
  same([names.columns, names.rows?.[0], names.leftOutForNull], [['name', 'upper(name)'], ['use1', 'USE1'], 0])
  same((await entities.query({ ...scope, entityType: 'Cluster', countBy: 'type' })).counts, [{ value: 'Cluster', count: 3 }])
  await refused(400, () => entities.query({ ...scope, where: 'nmae' }))
  same((await entities.impact({ ...scope, name: 'use1' }))[0]?.depth, 1)
  const audit = await client.audit(scope)
  same([audit.rules, audit.findings.map((finding) => finding.code)], [[], ['over-limit']])
  same(await client.diff({ ...scope, to: 'default' }), { from: 'default', to: 'default', changes: [] })
}

async function testRuns(): Promise<void> {
  const { runs } = client
  const wait: Item = {
    kind: 'Action', name: 'Wait', associatedWith: { entityType: 'Cluster' }, when: 'self.name != "apse2"', completeWhen: 'observed',
    operation: { type: 'delete-entity' }, trigger: { type: 'noop' },
  }
  same((await client.apply({ ...scope, items: [wait] })).failed, [])
  const call = { ...scope, action: 'Wait', where: 'true', limit: 1 }
  const preview = await runs.startBatch({ ...call, dryRun: true })
  hasFields(preview, { id: 1, runs: 1, leftOut: 1, leftOutForNull: 1, plan: 1, digest: 1 })
  same(preview.leftOut.map((entity) => entity.address), ['entity.Cluster.apse2'])
  await refused(409, () => runs.startBatch({ ...call, digest: 'stale' }))
  const run = (await runs.startBatch({ ...call, id: preview.id, digest: preview.digest })).runs[0]!
  hasFields(run, {
    id: 1, action: 1, status: 1, entityType: 1, entityName: 1, actor: 1, parameters: 1, recommendations: 1, trigger: 1, error: 1,
    metadata: 1, createdAt: 1, updatedAt: 1, deadline: 1, batch: 1, waitsForScan: 1, plan: 1, files: 1,
  })
  same([run.entityName, run.batch, (await runs.get({ ...scope, id: run.id })).status], ['euw1', preview.id, 'running'])
  await refused(409, () => runs.start({ ...scope, action: 'Wait', entity: 'euw1' }))
  const single = await runs.start({ ...scope, action: 'Wait', entity: 'use1' })
  same((await runs.list({ ...scope, limit: 1 })).map(({ id }) => id), [single.id])
  same(await collect(runs.iterate({ ...scope, limit: 1 })), await runs.sync(scope))
  hasFields((await client.drift.scan({ ...scope, dryRun: true })).runs[0]!, { id: 1, action: 1, address: 1, status: 1, changing: 1, observed: 1, awaited: 1 })
  for (const { id } of [run, single]) same((await runs.cancel({ ...scope, id })).status, 'cancelled')
}

async function testFailures(): Promise<void> {
  await refused(401, () => createClient(url, 'terr_wrong').entities.list(scope))
  await refused(404, () => driftEvents.get({ ...scope, id: '../entities?' }))
  for (const id of ['', '.', '..']) await thrown(TypeError, () => driftEvents.get({ ...scope, id }))
  same((await thrown(DOMException, () => entities.list({ ...scope, signal: AbortSignal.abort() }))).name, 'AbortError')
  for (const [address, secret] of [[url, 'terr_canary\nmore'], ['http://me:canary@127.0.0.1', token], ['canary', token]] as const) {
    same((await thrown(TypeError, () => createClient(address, secret))).message.includes('canary'), false)
  }
}

async function testBehindAProxy(): Promise<void> {
  same(await collect(createClient(proxy + '/prefix', token).entities.iterate({ ...scope, limit: 3 })), await entities.list(scope))
  for (const status of [200, 302, 502]) {
    const { body } = await refused(status, () => createClient(`${proxy}/page/${status}`, token).entities.list(scope))
    same(body, { error: '<h1>Proxy</h1>', code: 'unexpected-reply' })
  }
}

await testEventLists()
await testResolutions()
await testRuns()
await testScans()
await testApply()
await testEntities()
await testFailures()
await testBehindAProxy()
