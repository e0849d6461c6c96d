// Compares a namespace with the manifests. It shares no code with src/.
import { isDeepStrictEqual } from 'node:util'
import { callApi } from '../lab.mjs'

const COLLECTIONS = {
  ConfigMap: ['/api/v1', 'configmaps'],
  Secret: ['/api/v1', 'secrets'],
  Service: ['/api/v1', 'services'],
  Deployment: ['/apis/apps/v1', 'deployments'],
  Job: ['/apis/batch/v1', 'jobs'],
  HTTPRoute: ['/apis/gateway.networking.k8s.io/v1', 'httproutes'],
}
const CLUSTER_CA = 'ConfigMap kube-root-ca.crt'
const RELEASE_RECORD = /^Secret kube-rollout\.web(?!\.lock$)(\.|$)/
/** What kube-rollout and the Deployment controller add to every object or pod template. */
const GENERATED_KEY = /^stamp\.kube-rollout\/|kubernetes\.io\/(revision|change-cause)$/

/** Lists each way in which the namespace differs from one in which `objects` were just created. */
export async function findDifferences(lab, namespace, objects) {
  const differences = []
  for (const [kind, [root, plural]] of Object.entries(COLLECTIONS)) {
    const { items } = await callApi(lab, 'GET', `${root}/namespaces/${namespace}/${plural}`)
    const live = new Map(items.map((item) => [`${kind} ${item.metadata.name}`, item]))

    for (const object of objects.filter((object) => object.kind === kind)) {
      const name = `${kind} ${object.metadata.name}`
      const dryRunPath = `${root}/namespaces/default/${plural}?dryRun=All`
      const fresh = await callApi(lab, 'POST', dryRunPath, object)
      if (!live.has(name)) differences.push(`${name} is missing`)
      else differences.push(...compare(name, comparable(live.get(name)), comparable(fresh)))
      live.delete(name)
    }
    for (const [name, { metadata }] of live) {
      const isExpected = name === CLUSTER_CA || RELEASE_RECORD.test(name)
      if (!isExpected && !metadata.deletionTimestamp) differences.push(`${name} is left over`)
    }
  }
  return differences
}

function comparable({ metadata, spec, data }) {
  const { labels, annotations, ownerReferences, finalizers, deletionTimestamp } = metadata
  return {
    metadata: { labels, annotations, ownerReferences, finalizers, deletionTimestamp },
    spec: { ...spec, clusterIP: undefined, clusterIPs: undefined },
    data,
  }
}

function compare(path, live, fresh) {
  if (!isMap(live) && !isMap(fresh)) {
    const message = `${path} is ${JSON.stringify(live)} instead of ${JSON.stringify(fresh)}`
    return isDeepStrictEqual(live, fresh) ? [] : [message]
  }
  return Object.keys({ ...live, ...fresh })
    .filter((key) => !GENERATED_KEY.test(key))
    .flatMap((key) => compare(`${path}.${key}`, live?.[key], fresh?.[key]))
}

function isMap(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}
