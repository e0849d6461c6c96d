import type { KubeObject } from '../../../src/model/object.js'

/** An object at generation 2, of a kind such as `Backup.velero.io`. */
export function resource(
  status?: unknown,
  spec = {},
  groupKind = 'Widget.example.test',
): KubeObject {
  const [kind, ...group] = groupKind.split('.')
  const metadata = { name: 'a', generation: 2 }
  return { apiVersion: `${group.join('.')}/v1`, kind, metadata, spec, status }
}

/** From `Ready=False/Reason`, or from that paired with more fields. */
export function conditions(...items: (string | [string, object])[]) {
  return {
    conditions: items.map((item) => {
      const [text, more] = typeof item === 'string' ? [item, {}] : item
      const [type, status, reason] = text.split(/[=/]/)
      return { type, status, ...(reason && { reason }), ...more }
    }),
  }
}

/** The state, with a failure that counts at once told apart. */
export function outcome({ state, terminal }: { state: string; terminal?: boolean }) {
  return terminal ? 'Terminal' : state
}
