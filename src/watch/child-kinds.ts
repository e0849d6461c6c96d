import type { Discovery } from '../cluster/discovery.js'
import {
  type ApiResource,
  DAEMON_SETS,
  DEPLOYMENTS,
  JOBS,
  PODS,
  REPLICA_SETS,
  REPLICATION_CONTROLLERS,
  STATEFUL_SETS,
} from '../cluster/resource.js'

const WORKLOADS = [
  DEPLOYMENTS,
  STATEFUL_SETS,
  DAEMON_SETS,
  REPLICA_SETS,
  REPLICATION_CONTROLLERS,
  JOBS,
]

// A cloud provider's API group can have hundreds of kinds, and each kind needs its own watch.
const MAX_KINDS_FROM_GROUP = 20

/**
 * Finds the kinds of object that an operator may create for a custom resource: the built-in
 * workloads, and the kinds in the resource's own API group whose names are most similar to its own.
 */
export async function findChildKinds(
  owner: ApiResource,
  discovery: Discovery,
): Promise<ApiResource[]> {
  const ownerWords = owner.kind.split(/(?=[A-Z])/)
  const countSharedWords = ({ kind }: ApiResource): number =>
    ownerWords.filter((word) => kind.includes(word)).length
  const groupKinds = (await discovery.listGroupResources(owner.apiVersion))
    // A namespaced object cannot own a cluster-scoped one.
    .filter(({ namespaced }) => namespaced || !owner.namespaced)
    .sort((a, b) => countSharedWords(b) - countSharedWords(a))
    .slice(0, MAX_KINDS_FROM_GROUP)
  // Finding the bare pods of a cluster-scoped owner would mean reading every pod in the cluster.
  return [...groupKinds, ...WORKLOADS, ...(owner.namespaced ? [PODS] : [])]
}
