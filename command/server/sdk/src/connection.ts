import { type ErrorBody, TerrantulaError } from './error.js'
import type { Call } from './scope.js'

/** The version in package.json. */
const version = '0.2.0'

/** A query's parameters. An undefined one is left out, and a list repeats its name. */
export type Query = Record<string, string | number | readonly string[] | undefined>

interface Reply<Value> {
  value: Value
  headers: Headers
}

/** Makes requests about environments of one server. */
export class Connection {
  readonly #base: string
  readonly #token: string

  // Both are checked here because the errors of URL and fetch quote their input.
  constructor(baseUrl: string | URL, token: string) {
    const base = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined
    if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password || base.search) {
      throw new TypeError('baseUrl must be http(s)://HOST[:PORT][/PATH], without credentials or a query')
    }
    if (typeof token !== 'string' || !/^[!-~]+$/.test(token.trim())) {
      throw new TypeError('token must be the text that "terrantula tokens create" printed')
    }
    this.#base = base.origin + base.pathname.replace(/\/+$/, '')
    this.#token = token.trim()
  }

  async get<Value>(call: Call, path: readonly string[], query: Query = {}): Promise<Value> {
    return (await this.#send<Value>('GET', call, path, query)).value
  }

  async post<Value>(call: Call, path: readonly string[], body?: object): Promise<Value> {
    return (await this.#send<Value>('POST', call, path, {}, body)).value
  }

  /** Yields the entries of every page. */
  async *iterate<Value>(call: Call, path: readonly string[], query: Query): AsyncGenerator<Value, void> {
    let cursor: string | undefined
    do {
      const page = await this.#send<Value[]>('GET', call, path, { ...query, cursor })
      yield* page.value
      cursor = nextCursor(page.headers, this.#base)
    } while (cursor)
  }

  async #send<Value>(method: string, call: Call, path: readonly string[], query: Query, body?: object): Promise<Reply<Value>> {
    const url = new URL([this.#base, ...[call.orgId, call.projectId, 'envs', call.envName, ...path].map(escapeSegment)].join('/'))
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value))
    }
    const response = await fetch(url, {
      method,
      headers: {
        Accept: 'application/json',
        Authorization: `Bearer ${this.#token}`,
        'Terrantula-Version': version,
        ...(body && { 'Content-Type': 'application/json' }),
      },
      body: body ? JSON.stringify(body, refuseNonFinite) : null,
      redirect: 'manual', // following one can turn a POST into a GET that seems to succeed
      signal: call.signal ?? null,
    })
    const text = await response.text()
    const value = parseJson(text)
    if (response.ok && value !== undefined) return { value: value as Value, headers: response.headers }
    throw new TerrantulaError(response.status, isErrorBody(value) ? value : { error: text, code: 'unexpected-reply' })
  }
}

/** URL resolves `.` and `..` however they are escaped, so such a name would reach another route. */
function escapeSegment(segment: string): string {
  if (typeof segment !== 'string' || /^\.{0,2}$/.test(segment)) {
    throw new TypeError(`orgId, projectId, envName and id must be names, not ${JSON.stringify(segment)}`)
  }
  return encodeURIComponent(segment)
}

/** Only the cursor is taken from the link, so the token stays on its host and a proxy's path prefix is kept. */
function nextCursor(headers: Headers, base: string): string | undefined {
  const link = /<([^>]*)>[^<]*;\s*rel="?next\b/.exec(headers.get('Link') ?? '')?.[1]
  return link && (new URL(link, base).searchParams.get('cursor') ?? undefined)
}

/** JSON.stringify would write these as null, which means "absent". */
function refuseNonFinite(key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) {
    throw new TypeError(`${JSON.stringify(key)} is ${value}, which JSON cannot hold`)
  }
  return value
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

function isErrorBody(value: unknown): value is ErrorBody {
  const body = value as Partial<ErrorBody> | null | undefined
  return typeof body?.error === 'string' && typeof body.code === 'string'
}
