// Reads the two sides of a comparison between a namespace and its manifests.
import { callApi } from '../lab.mjs'

const COLLECTIONS = {
  ConfigMap: ['/api/v1', 'configmaps'],
  Secret: ['/api/v1', 'secrets'],
  Service: ['/api/v1', 'services'],
  PersistentVolumeClaim: ['/api/v1', 'persistentvolumeclaims'],
  Deployment: ['/apis/apps/v1', 'deployments'],
  Job: ['/apis/batch/v1', 'jobs'],
  HTTPRoute: ['/apis/gateway.networking.k8s.io/v1', 'httproutes'],
}

export function collectionPath(kind, namespace) {
  const [root, plural] = COLLECTIONS[kind]
  return `${root}/namespaces/${namespace}/${plural}`
}

/**
 * Returns the namespace's objects, except those that are being deleted. A lab serves HTTPRoutes only
 * once its traffic components have started.
 */
export async function readObjects(lab, namespace, { withRoutes = true } = {}) {
  const kinds = Object.keys(COLLECTIONS).filter((kind) => withRoutes || kind !== 'HTTPRoute')
  const lists = kinds.map(async (kind) => {
    const { items } = await callApi(lab, 'GET', collectionPath(kind, namespace))
    return items.map((item) => ({ ...item, kind }))
  })
  return (await Promise.all(lists)).flat().filter(({ metadata }) => !metadata.deletionTimestamp)
}

/** Returns what the API server would store if the manifests were created in an empty namespace. */
export function asCreated(lab, manifests) {
  const dryRun = (manifest) =>
    callApi(lab, 'POST', `${collectionPath(manifest.kind, 'default')}?dryRun=All`, manifest)
  return Promise.all(manifests.map(dryRun))
}
