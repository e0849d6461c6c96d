import { Writable } from 'node:stream'

/** A stream that records what is written to it, or fails each write with the error code `failure`. */
export class CapturedStream extends Writable {
  text = ''

  constructor(
    private readonly options: {
      isTTY?: boolean
      columns?: number
      rows?: number
      failure?: string
    } = {},
  ) {
    super()
    Object.assign(this, options)
  }

  override _write(chunk: Buffer, _: string, done: (error?: Error) => void) {
    const code = this.options.failure
    if (code) return done(Object.assign(new Error(code), { code }))
    this.text += chunk.toString()
    done()
  }
}
