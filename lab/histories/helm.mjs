// Sends the writes that Helm sends. Helm itself would need a release and a process per history.
import { createObject, patchObject } from './cluster.mjs'
import { listKeys } from './fields.mjs'

/** Helm 3 creates the object, or patches in the manifest and removes what `previous` had besides. */
export function helm3Write(site, manifest, { exists, previous }) {
  const next = withHelmMetadata(site, manifest)
  if (!exists) return createObject(site, next, 'helm')
  const patch = withRemovals(previous, next, { mergesLists: manifest.kind !== 'Widget' })
  return patchObject(site, next, patch, { manager: 'helm' })
}

/** Helm 4 uses server-side apply. */
export function helm4Write(site, manifest) {
  const next = withHelmMetadata(site, manifest)
  return patchObject(site, next, next, { manager: 'helm', isApply: true })
}

function withHelmMetadata({ namespace }, manifest) {
  const { name, labels, annotations } = manifest.metadata
  const release = { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace }
  const metadata = {
    name,
    labels: { ...labels, 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { ...annotations, ...release },
  }
  return { ...manifest, metadata }
}

function withRemovals(previous, next, options, name) {
  if (!previous || !next || typeof next !== 'object') return next
  if (!Array.isArray(next)) {
    const removed = Object.keys(previous).map((key) => [key, null])
    const kept = Object.keys(next).map((key) => [
      key,
      withRemovals(previous[key], next[key], options, key),
    ])
    return Object.fromEntries([...removed, ...kept])
  }
  const mergeKey = options.mergesLists && previous[0] && listKeys(name, previous[0])?.[0]
  if (!mergeKey) return next
  const findIn = (list, item) => list.find((other) => other[mergeKey] === item[mergeKey])
  const removed = previous.filter((item) => !findIn(next, item))
  return [
    ...next.map((item) => withRemovals(findIn(previous, item), item, options)),
    ...removed.map((item) => ({ [mergeKey]: item[mergeKey], $patch: 'delete' })),
  ]
}
