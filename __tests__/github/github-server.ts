import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

interface ApiResponse {
  status: number
  body?: unknown
  headers?: Record<string, string>
}

export const BOT = { login: 'github-actions[bot]', type: 'Bot' }
export const FORBIDDEN = {
  status: 403,
  body: { message: 'Resource not accessible by integration' },
}

/** A fake of the GitHub REST endpoints that comments use, under GitHub Enterprise Server's `/api/v3` path. */
export class GitHubServer {
  comments: { id: number; body: string; user: typeof BOT }[] = []
  pulls: unknown[] = []
  user = BOT
  requests: string[] = []
  url = ''
  /** Overrides the response to a request. `handleNormally` processes it as the server would. */
  fault?: (route: string, handleNormally: () => ApiResponse) => ApiResponse | 'hang' | undefined

  readonly #server = createServer(async (request, response) => {
    const url = new URL(request.url ?? '', this.url)
    const route = `${request.method} ${url.pathname.replace('/api/v3', '').replace('/repos/acme/shop', '')}`
    const { body } = await readBody(request)
    const handleNormally = () => this.#handle(route, url, body)
    this.requests.push(route)
    const answer = this.fault?.(route, handleNormally) ?? handleNormally()
    if (answer === 'hang') return
    response.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers })
    response.end(JSON.stringify(answer.body ?? {}))
  })

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/api/v3`
    return this
  }

  stop() {
    this.#server.close().closeAllConnections()
  }

  #handle(route: string, url: URL, body: string): ApiResponse {
    if (route === 'GET /user') {
      return this.user === BOT ? FORBIDDEN : { status: 200, body: this.user }
    }
    if (route === 'GET /commits/abc/pulls') return { status: 200, body: this.pulls }
    if (route === 'GET /pulls') {
      return { status: 200, body: url.searchParams.get('head') === 'fork:fix' ? this.pulls : [] }
    }
    if (route === 'GET /issues/5/comments') {
      const size = Math.min(100, Number(url.searchParams.get('per_page') ?? 30))
      const page = Number(url.searchParams.get('page') ?? 1)
      url.searchParams.set('page', String(page + 1))
      const headers =
        page * size < this.comments.length ? { link: `<${url}>; rel="next"` } : undefined
      return { status: 200, headers, body: this.comments.slice((page - 1) * size, page * size) }
    }
    if (route === 'POST /issues/5/comments') {
      this.comments.push({ id: this.comments.length + 1, body, user: this.user })
      return { status: 201, body: this.comments.at(-1) }
    }
    const comment = this.comments.find(({ id }) => route === `PATCH /issues/comments/${id}`)
    if (!comment) return { status: 404, body: { message: 'Not Found' } }
    return { status: 200, body: Object.assign(comment, { body }) }
  }
}

async function readBody(request: IncomingMessage) {
  return (request.method === 'GET' ? { body: '' } : await json(request)) as { body: string }
}
