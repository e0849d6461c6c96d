// Each step that handles a large Secret leaves several copies of it behind, and V8 lets over 100 MB
// of them pile up before it collects. Collecting sooner keeps such a run small enough for a runner
// with a memory limit. It also costs a lot of CPU time if the heap holds many small objects, as it
// does for large CRDs, so a run without megabytes of Secrets is left alone.
import { getHeapStatistics, setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

const MIN_LARGE_BYTES = 256 * 1024
const MIN_TOTAL_SECRET_BYTES = 2 * 1024 * 1024

// The memory in use at which garbage is collected. The first time is early, to set V8's flags.
const FIRST_LIMIT_BYTES = 50_000_000
const MIN_LIMIT_BYTES = 90_000_000
const GROWTH_BETWEEN_COLLECTIONS = 1.1

// An action cannot pass flags to Node, so these are set while it runs.
const V8_FLAGS = [
  '--expose-gc',
  // Returns freed pages to the system, which Node 24 would otherwise keep.
  '--optimize-for-size',
  // With the flag above, V8 would also collect by itself after every few megabytes.
  '--heap-growing-percent=100',
  // Large strings would make the young generation grow to 32 MB or more, which does not help them.
  '--semi-space-growth-factor=1',
  // Frees buffers during the collection, so that the memory in use is known right after it.
  '--no-concurrent-array-buffer-sweeping',
]

// This state is global because the heap is.
let totalSecretBytes = 0
let limitBytes = FIRST_LIMIT_BYTES
let collectGarbage: (() => void) | undefined

/** Call this for secret data that is read. Until that adds up to megabytes, `makeRoomFor` does nothing. */
export function countSecretBytes(bytes: number): void {
  totalSecretBytes += bytes
}

/** Call this when you make temporary copies of data that is `bytes` long. */
export function makeRoomFor(bytes: number): void {
  if (totalSecretBytes < MIN_TOTAL_SECRET_BYTES || bytes < MIN_LARGE_BYTES) return
  if (bytesInUse() < limitBytes) return
  collectGarbage ??= configureCollector()
  collectGarbage()
  limitBytes = Math.max(MIN_LIMIT_BYTES, bytesInUse() * GROWTH_BETWEEN_COLLECTIONS)
}

function bytesInUse(): number {
  const { used_heap_size, external_memory } = getHeapStatistics()
  return used_heap_size + external_memory
}

/** Returns V8's `gc` function, which only a context that is created after the flag is set has. */
function configureCollector(): () => void {
  for (const flag of V8_FLAGS) setFlagsFromString(flag)
  return runInNewContext('globalThis.gc ?? (() => {})') as () => void
}
