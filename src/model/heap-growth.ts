// V8 lets its heap grow to several times the live data before it collects. With the watch events of
// hundreds of rollouts, that garbage would be most of the run's memory.
import { setFlagsFromString } from 'node:v8'

const MIN_OBJECTS = 300

// An action cannot pass flags to Node, so these are set while it runs.
const V8_FLAGS = ['--heap-growing-percent=30', '--semi-space-growth-factor=1']

/** Collecting more often costs CPU time, so a smaller run is left alone. */
export function limitHeapGrowthFor(objectCount: number): void {
  if (objectCount < MIN_OBJECTS) return
  for (const flag of V8_FLAGS) setFlagsFromString(flag)
}
