import type { Finding } from '../health/core/health.js'
import { configUses } from '../health/core/config-references.js'
import { dig, digList, digString, type FieldPath } from '../model/json.js'
import { podSpecPath } from '../model/kinds.js'
import type { KubeObject } from '../model/object.js'

/** The field of a manifest that is responsible for a finding, or the nearest that can be told. */
export function blame(object: KubeObject, finding: Finding): FieldPath {
  const { container, fields = [], path, missing } = finding
  if (path) return path
  // Operators that take a pod template mostly put it where a Deployment does.
  const podSpec = podSpecPath(object) ?? ['spec', 'template', 'spec']
  const has = (field: FieldPath): boolean => dig(object, ...field) !== undefined
  if (!has(podSpec)) return []

  const base = [...podSpec, ...containerPath(dig(object, ...podSpec), container)]
  const references = configUses(dig(object, ...podSpec))
    .filter(({ kind, name }) => kind === missing?.kind && name === missing.name)
    .sort((a, b) => Number(b.key === missing?.key) - Number(a.key === missing?.key))
    .map(({ path, key }) => [...podSpec, ...(key && missing?.key ? path.with(-1, 'key') : path)])
  const found = [...references, ...fields.map((field) => [...base, ...field])].find(has)
  return found ?? (base.length > podSpec.length ? base : [])
}

/** By name, as a webhook may have put containers of its own before it. */
function containerPath(podSpec: unknown, name?: string): FieldPath {
  for (const list of ['containers', 'initContainers']) {
    const index = digList(podSpec, list).findIndex((each) => digString(each, 'name') === name)
    if (name && index >= 0) return [list, index]
  }
  return []
}
