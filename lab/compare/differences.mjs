// Compares a namespace's objects with those of its manifests. It shares no code with src/.
import { isDeepStrictEqual } from 'node:util'

const CLUSTER_CA = 'ConfigMap kube-root-ca.crt'
const RELEASE_RECORD = /^Secret kube-rollout\.web(?!\.lock$)(\.|$)/
/** What kube-rollout, a restart and the Deployment controller add to an object or pod template. */
const GENERATED_KEY = /^stamp\.kube-rollout\/|kubernetes\.io\/(revision|change-cause|restartedAt)$/

/** For example, `Deployment web`. */
export const nameOf = ({ kind, metadata }) => `${kind} ${metadata.name}`

/** Describes each way in which the `live` objects differ from the `expected` ones. */
export function listDifferences(live, expected) {
  const liveByName = new Map(live.map((object) => [nameOf(object), object]))
  const expectedNames = new Set([CLUSTER_CA, ...expected.map(nameOf)])
  const differences = expected.flatMap((object) => {
    const name = nameOf(object)
    if (!liveByName.has(name)) return [`${name} is missing`]
    return compare(name, comparable(liveByName.get(name)), comparable(object))
  })
  const leftovers = [...liveByName.keys()].filter(
    (name) => !expectedNames.has(name) && !RELEASE_RECORD.test(name),
  )
  return [...leftovers.map((name) => `${name} is left over`), ...differences]
}

function comparable({ metadata, spec, data }) {
  const { labels, annotations, ownerReferences, finalizers } = metadata
  return {
    metadata: { labels, annotations, ownerReferences, finalizers },
    spec: { ...spec, clusterIP: undefined, clusterIPs: undefined },
    data,
  }
}

function compare(path, live, expected) {
  if (!isMap(live) && !isMap(expected)) {
    const message = `${path} is ${JSON.stringify(live)} instead of ${JSON.stringify(expected)}`
    return isDeepStrictEqual(live, expected) ? [] : [message]
  }
  return Object.keys({ ...live, ...expected })
    .filter((key) => !GENERATED_KEY.test(key))
    .flatMap((key) => compare(`${path}.${key}`, live?.[key], expected?.[key]))
}

function isMap(value) {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}
