// Reads and writes the objects of histories. A `site` is `{ lab, namespace, group, folder }`.
import { callApi } from '../lab.mjs'
import { until } from '../until.mjs'
import { WORKLOAD_KINDS } from './manifests.mjs'

function apiVersionOf(kind, group) {
  if (WORKLOAD_KINDS.includes(kind)) return 'apps/v1'
  return { Widget: `${group}/v1`, HorizontalPodAutoscaler: 'autoscaling/v2' }[kind] ?? 'v1'
}

export function collectionPath(site, { kind, apiVersion = apiVersionOf(kind, site.group) }) {
  const root = apiVersion === 'v1' ? '/api' : '/apis'
  return `${root}/${apiVersion}/namespaces/${site.namespace}/${kind.toLowerCase()}s`
}

export function createObject(site, manifest, manager = 'kubectl-create') {
  const path = `${collectionPath(site, manifest)}?fieldManager=${manager}`
  return callApi(site.lab, 'POST', path, manifest)
}

/** Patches with the kind's usual client-side patch type, or with a forced server-side apply. */
export function patchObject(site, target, patch, { manager, isApply, subresource = '' }) {
  const { kind, apiVersion = apiVersionOf(kind, site.group), metadata } = target
  const path = `${collectionPath(site, target)}/${metadata.name}${subresource}?fieldManager=${manager}`
  if (isApply) {
    const body = {
      apiVersion,
      kind,
      ...patch,
      metadata: { ...patch.metadata, name: metadata.name },
    }
    return callApi(site.lab, 'PATCH', `${path}&force=true`, body, 'apply-patch+yaml')
  }
  const patchType = kind === 'Widget' ? 'merge-patch+json' : 'strategic-merge-patch+json'
  return callApi(site.lab, 'PATCH', path, patch, patchType)
}

/**
 * Returns the live objects by name. It waits until the controllers have seen every workload,
 * because `kubectl rollout undo` can only return to a revision that they have recorded.
 */
export function readObjects(site, histories) {
  const kinds = [...new Set(histories.map(({ kind }) => kind))]
  const list = async (kind) => {
    const { items } = await callApi(site.lab, 'GET', collectionPath(site, { kind }))
    return items.map((item) => ({ ...item, kind }))
  }
  const isObserved = ({ kind, metadata, status }) =>
    !WORKLOAD_KINDS.includes(kind) || status.observedGeneration === metadata.generation
  return until(
    async () => {
      const objects = (await Promise.all(kinds.map(list))).flat()
      return objects.every(isObserved) && new Map(objects.map((live) => [live.metadata.name, live]))
    },
    { intervalMs: 100 },
  )
}
