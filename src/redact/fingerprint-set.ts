const SHARD_BITS = 12
const INITIAL_SLOTS = 8
const MAX_LOAD = 0.8
const EMPTY = 0

/**
 * A set of 44-bit fingerprints, each given as two independent 32-bit hashes. It takes about 7 bytes
 * for each, where a `Set` takes over 40, which matters because large Secrets add millions.
 *
 * The first hash selects a shard, and the second is stored in that shard's open-addressing table.
 */
export class FingerprintSet {
  readonly #shards = new Array<Int32Array | undefined>(2 ** SHARD_BITS)
  readonly #sizes = new Uint32Array(2 ** SHARD_BITS)

  has(first: number, second: number): boolean {
    const shard = this.#shards[first >>> (32 - SHARD_BITS)]
    return shard !== undefined && shard[findSlot(shard, second || 1)] !== EMPTY
  }

  add(first: number, second: number): void {
    const index = first >>> (32 - SHARD_BITS)
    const shard = (this.#shards[index] ??= new Int32Array(INITIAL_SLOTS))
    const slot = findSlot(shard, second || 1)
    if (shard[slot] !== EMPTY) return
    shard[slot] = second || 1
    const size = (this.#sizes[index] ?? 0) + 1
    this.#sizes[index] = size
    if (size > shard.length * MAX_LOAD) this.#shards[index] = doubled(shard)
  }
}

/** Returns the slot that holds `hash`, or else the empty slot in which it belongs. */
function findSlot(shard: Int32Array, hash: number): number {
  const mask = shard.length - 1
  let slot = hash & mask
  while (shard[slot] !== EMPTY && shard[slot] !== hash) slot = (slot + 1) & mask
  return slot
}

function doubled(shard: Int32Array): Int32Array {
  const larger = new Int32Array(shard.length * 2)
  for (const hash of shard) {
    if (hash !== EMPTY) larger[findSlot(larger, hash)] = hash
  }
  return larger
}
