import type { Discovery } from '../cluster/discovery.js'
import {
  DAEMON_SETS,
  DEPLOYMENTS,
  JOBS,
  PODS,
  REPLICA_SETS,
  type ApiResource,
  STATEFUL_SETS,
} from '../cluster/resource.js'

const WORKLOADS = [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, REPLICA_SETS, JOBS]

// A cloud provider's group can have hundreds of kinds, and each would take a watch.
const MOST_KINDS = 20

/** The kinds that an operator may have made for an object of `resource`. */
export async function kinOf(resource: ApiResource, discovery: Discovery): Promise<ApiResource[]> {
  const words = resource.kind.split(/(?=[A-Z])/)
  const likeness = ({ kind }: ApiResource): number =>
    words.filter((word) => kind.includes(word)).length
  const group = (await discovery.groupResources(resource.apiVersion))
    .filter(({ namespaced }) => namespaced || !resource.namespaced)
    .sort((a, b) => likeness(b) - likeness(a))
    .slice(0, MOST_KINDS)
  // Finding a cluster-scoped owner's bare pods would mean reading every pod in the cluster.
  return [...group, ...WORKLOADS, ...(resource.namespaced ? [PODS] : [])]
}
