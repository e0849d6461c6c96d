import type { Discovery } from '../../cluster/discovery.js'
import type { Reporter } from '../../events/reporter.js'
import type { Clock } from '../../model/clock.js'
import type { Random } from '../../model/random.js'
import type { OperationContext } from '../../release/operation.js'
import type { Settings } from '../../settings/settings.js'

/** What rendering a chart against the cluster needs. */
export interface RenderContext extends OperationContext {
  clock: Clock
  discovery: Discovery
  random: Random
  reporter: Reporter
  settings: Pick<Settings, 'mode' | 'release' | 'overrideNamespace'>
}
