import type { KubeObject } from '../../../src/model/object.js'

/** Builds an object at generation 2. `groupKind` is written like `Backup.velero.io`. */
export function customResource(
  status?: unknown,
  spec = {},
  groupKind = 'Widget.example.test',
): KubeObject {
  const [kind, ...group] = groupKind.split('.')
  const metadata = { name: 'a', generation: 2 }
  return { apiVersion: `${group.join('.')}/v1`, kind, metadata, spec, status }
}

/**
 * Builds `status.conditions` from strings like `Ready=False/Reason`, with optional extra
 * fields.
 */
export function conditions(...items: (string | [string, object])[]) {
  return {
    conditions: items.map((item) => {
      const [text, extraFields] = typeof item === 'string' ? [item, {}] : item
      const [type, status, reason] = text.split(/[=/]/)
      return { type, status, ...(reason && { reason }), ...extraFields }
    }),
  }
}

/** Returns the state, or `Terminal` for a failure that gets no grace period. */
export function stateOrTerminal({ state, terminal }: { state: string; terminal?: boolean }) {
  return terminal ? 'Terminal' : state
}
