import type { LiveState } from '../model/live-state.js'
import { describeObject } from '../model/object.js'
import { oneLine } from '../model/sanitize.js'
import { formatList } from '../model/text.js'

/** `Deployment shop/web, StatefulSet shop/db`, or "" if no workload is down. */
export function formatDownWorkloads({ live }: { live?: LiveState }): string {
  const down = live?.workloads.filter(({ isDown }) => isDown) ?? []
  return oneLine(formatList(down.map(describeObject)))
}
