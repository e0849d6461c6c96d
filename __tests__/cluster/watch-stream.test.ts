import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { readEvents, type WatchEvent } from '../../src/cluster/watch.js'

const seeded = { seed: 1, numRuns: 300 }

const event = fc.record(
  {
    type: fc.constantFrom('ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK'),
    object: fc.tuple(fc.nat(), fc.string({ unit: 'binary' })).map(([version, text]) => ({
      kind: 'Pod',
      metadata: { name: 'web', resourceVersion: `${version}` },
      text,
    })),
  },
  { noNullPrototype: true },
)
const chunkSizes = fc.array(fc.nat(400))
const encodeEvents = (events: unknown[]) =>
  Buffer.from(events.map((e) => `${JSON.stringify(e)}\n`).join(''))

/** Reads events from `bytes`, sent in chunks of `sizes`. The stream then ends or throws `error`. */
async function readInChunks(bytes: Buffer, sizes: number[] = [], error?: Error) {
  async function* chunks() {
    let start = 0
    for (const size of sizes) yield bytes.subarray(start, (start += size))
    yield bytes.subarray(start)
    if (error) throw error
  }
  const events: WatchEvent[] = []
  return { failure: await readEvents(chunks(), (each) => events.push(each)), events }
}

test('events arrive complete and in order, wherever the chunk boundaries fall', () =>
  fc.assert(
    fc.asyncProperty(fc.array(event), chunkSizes, async (events, sizes) => {
      expect(await readInChunks(encodeEvents(events), sizes)).toEqual({ events })
    }),
    seeded,
  ))

test('a stream that fails delivers only the complete events before the failure', () =>
  fc.assert(
    fc.asyncProperty(fc.array(event), fc.nat(1000), chunkSizes, async (events, end, sizes) => {
      const bytes = encodeEvents(events).subarray(0, end)
      const completeCount = bytes.filter((byte) => byte === 10).length
      const reset = Object.assign(new Error('aborted'), { code: 'ECONNRESET' })
      expect(await readInChunks(bytes, sizes, reset)).toEqual({
        events: events.slice(0, completeCount),
        failure: { code: 'ECONNRESET', message: 'aborted (ECONNRESET)' },
      })
    }),
    seeded,
  ))

test('a line that is not an event ends the watch with a failure that does not quote it', () => {
  const malformedEvent = fc.record({
    type: fc.constantFrom('ADDED', 'OTHER'),
    object: fc.jsonValue(),
  })
  const invalidLine = fc.oneof(
    fc.uint8Array().map((bytes) => Buffer.concat([Buffer.from('<'), bytes, Buffer.from('\n')])),
    fc.oneof(fc.jsonValue(), malformedEvent).map((value) => encodeEvents([value])),
    event.map((each) => encodeEvents([{ ...each, type: 'OTHER' }])),
    fc.constant(encodeEvents([{ type: 'ADDED', object: { metadata: { resourceVersion: '1' } } }])),
  )
  return fc.assert(
    fc.asyncProperty(invalidLine, async (bytes) => {
      expect(await readInChunks(bytes)).toEqual({
        events: [],
        failure: { code: 'EBADBODY', message: 'the watch sent something other than an event' },
      })
    }),
    seeded,
  )
})

test('a truncated last line is dropped when the stream ends without an error', async () => {
  const object = { kind: 'Pod', metadata: { name: 'web', resourceVersion: '1' }, text: 'é\u2028' }
  const events = [{ type: 'ADDED', object }]
  const bytes = Buffer.concat([encodeEvents(events), Buffer.from('{"type":"MOD')])
  expect(await readInChunks(bytes)).toEqual({ events })
})

test('an ERROR event is returned as a failure with its code and message', async () => {
  const object = { code: 410, message: 'too old resource version' }
  expect((await readInChunks(encodeEvents([{ type: 'ERROR', object }]))).failure).toMatchObject(
    object,
  )
})
