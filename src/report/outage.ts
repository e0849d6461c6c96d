import type { LiveState } from '../model/live-state.js'
import { describeObject } from '../model/object.js'
import { oneLine } from '../model/sanitize.js'
import { formatList } from '../model/text.js'

/** `No pods are available in Deployment shop/web`, or "" if no workload is down. */
export function formatOutage({ live }: { live?: LiveState }): string {
  const down = live?.workloads.filter(({ isDown }) => isDown) ?? []
  const names = oneLine(formatList(down.map(describeObject)))
  return down.length > 0 ? `No pods are available in ${names}` : ''
}
