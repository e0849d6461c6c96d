// Each step that handles a large Secret leaves several copies of it behind, and V8 lets over 100 MB
// of them pile up before it collects. Collecting sooner keeps such a run small enough for a runner
// with a memory limit. A run without large objects is not affected.
import { getHeapStatistics, setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

const MIN_LARGE_BYTES = 256 * 1024
const MIN_BYTES_BETWEEN_COLLECTIONS = 12_000_000

// This state is global because the heap is.
let bytesUntilCollection = 4 * MIN_LARGE_BYTES
let collectGarbage: (() => void) | undefined

/** Call this when you make temporary copies of data that is `bytes` long. */
export function makeRoomFor(bytes: number): void {
  if (bytes < MIN_LARGE_BYTES) return
  bytesUntilCollection -= bytes
  if (bytesUntilCollection > 0) return
  collectGarbage ??= configureCollector()
  collectGarbage()
  // A collection takes longer on a larger heap, so it is done less often there.
  const liveBytes = getHeapStatistics().used_heap_size
  bytesUntilCollection = Math.max(MIN_BYTES_BETWEEN_COLLECTIONS, liveBytes / 4)
}

/** Sets the flags here, because an action cannot pass any to Node. Returns V8's `gc` function. */
function configureCollector(): () => void {
  // Large strings would make the young generation grow to 32 MB or more, which does not help them.
  setFlagsFromString('--semi-space-growth-factor=1')
  setFlagsFromString('--expose-gc')
  // Only a context that is created afterwards gets the function.
  return runInNewContext('globalThis.gc ?? (() => {})') as () => void
}
