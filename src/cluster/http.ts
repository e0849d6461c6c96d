// The parts of a request and a response that HTTP/1.1 and HTTP/2 have in common.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http'
import type { Readable } from 'node:stream'

export interface OutgoingRequest {
  method: string
  url: URL
  headers: OutgoingHttpHeaders
  body?: Buffer
}

/** A response whose headers have arrived. The stream is its body. */
export interface HttpResponse extends Readable {
  statusCode?: number
  headers: IncomingHttpHeaders
}
