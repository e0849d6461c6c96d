import { Writable } from 'node:stream'

/** A stream that keeps what it is given, or fails each write with the error code `failure`. */
export class CapturedStream extends Writable {
  text = ''

  constructor(
    private readonly traits: {
      isTTY?: boolean
      columns?: number
      rows?: number
      failure?: string
    } = {},
  ) {
    super()
    Object.assign(this, traits)
  }

  override _write(chunk: Buffer, _: string, done: (error?: Error) => void) {
    const code = this.traits.failure
    if (code) return done(Object.assign(new Error(code), { code }))
    this.text += chunk.toString()
    done()
  }
}
