// The writes that people and controllers make to the app, under their own field managers.
import { collectionPath } from '../compare/read.mjs'
import { callApi } from '../lab.mjs'
import { despiteRestarts } from './api-restarts.mjs'

const ANNOTATION = 'mesh.example.com/checked'
const ANNOTATED = { ConfigMap: 'web-settings', Service: 'web', Deployment: 'web' }

/** Does what `kubectl scale` does for `replicas`, and what `kubectl edit` does for `colour`. */
export function editByHand(lab, site, { replicas, colour }) {
  return replicas
    ? patch(lab, site, 'Deployment', 'web/scale', 'kubectl', { spec: { replicas } })
    : patch(lab, site, 'ConfigMap', 'web-settings', 'kubectl-edit', { data: { colour } })
}

export async function annotateAsController(lab, site, value) {
  const body = { metadata: { annotations: { [ANNOTATION]: value } } }
  for (const [kind, name] of Object.entries(ANNOTATED)) {
    await patch(lab, site, kind, name, 'mesh-controller', body)
  }
}

/** Returns a manifest as it is after `annotateAsController`, which every run must preserve. */
export function withAnnotation(object, value) {
  const { kind, metadata } = object
  if (!value || ANNOTATED[kind] !== metadata.name) return object
  const annotations = { ...metadata.annotations, [ANNOTATION]: value }
  return { ...object, metadata: { ...metadata, annotations } }
}

function patch(lab, { namespace }, kind, name, manager, body) {
  const path = `${collectionPath(kind, namespace)}/${name}?fieldManager=${manager}`
  return despiteRestarts(() => callApi(lab, 'PATCH', path, body))
}
