/** The sizes of the first tables, as powers of two. Later tables have the last size. */
const TABLE_BITS = [12, 16, 19]
const MAX_LOAD = 0.75
const EMPTY = 0

/**
 * A set of fingerprints, each given as two independent 32-bit hashes. It takes under 6 bytes for
 * each, where a `Set` takes over 20, which matters because large Secrets add millions.
 *
 * The first hash selects a slot in an open-addressing table, and only the second is stored. A table
 * therefore cannot be resized. When it is full, another is started.
 */
export class FingerprintSet {
  readonly #tables: Int32Array[] = []
  #current = new Int32Array()
  #freeSlots = 0

  has(first: number, second: number): boolean {
    return this.#tables.some((table) => table[findSlot(table, first, second || 1)] !== EMPTY)
  }

  add(first: number, second: number): void {
    if (this.#freeSlots === 0) this.#startTable()
    const slot = findSlot(this.#current, first, second || 1)
    if (this.#current[slot] !== EMPTY) return
    this.#current[slot] = second || 1
    this.#freeSlots--
  }

  #startTable(): void {
    const bits = TABLE_BITS[this.#tables.length] ?? Math.max(...TABLE_BITS)
    this.#current = new Int32Array(2 ** bits)
    this.#tables.push(this.#current)
    this.#freeSlots = this.#current.length * MAX_LOAD
  }
}

/** Returns the slot that holds `second`, or else the empty slot in which it belongs. */
function findSlot(table: Int32Array, first: number, second: number): number {
  const mask = table.length - 1
  // The high bits of a multiplicative hash are the well-mixed ones.
  let slot = first >>> Math.clz32(mask)
  while (table[slot] !== EMPTY && table[slot] !== second) slot = (slot + 1) & mask
  return slot
}
