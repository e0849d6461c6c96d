// Merges kubeconfigs as kubectl does: the first file that defines a name, or sets current-context,
// wins. client-node takes current-context from the last file, so it could deploy to another cluster
// than kubectl would. It also throws when two files define the same name.
import { ProblemError } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { KubeconfigMap } from './kubeconfig-map.js'

/** A kubeconfig context, with the cluster and user entries that it refers to. */
export interface KubeContext {
  name: string
  namespace?: string
  cluster: KubeconfigMap
  user: KubeconfigMap
}

type EntryType = 'context' | 'cluster' | 'user'
type EntriesByName = Map<string, KubeconfigMap>

/**
 * Finds the requested context, or else the current one. The context may refer to a user that is not
 * defined only if `needsUser` returns false for its cluster.
 */
export function selectContext(
  configs: KubeconfigMap[],
  requestedName: string | undefined,
  needsUser: (cluster: KubeconfigMap) => boolean,
): KubeContext {
  const contexts = mergeEntries(configs, 'context')
  const currentNames = configs.map((config) => config.string('current-context'))
  const name = [requestedName, ...currentNames].find(Boolean)
  if (!name) throw missingEntryError('current context', contexts, 'set the context input.')
  const context = contexts.get(name)
  if (!context) {
    const next = 'set the context input to one of these names.'
    throw missingEntryError(`context "${name}"`, contexts, next)
  }

  const next = `add it to the kubeconfig, or correct the context "${name}".`
  const clusters = mergeEntries(configs, 'cluster')
  const clusterName = context.requiredString('cluster')
  const cluster = clusters.get(clusterName)
  if (!cluster) throw missingEntryError(`cluster "${clusterName}"`, clusters, next)

  const users = mergeEntries(configs, 'user')
  const userName = context.string('user') ?? ''
  const user = users.get(userName)
  if (!user && userName && needsUser(cluster)) {
    throw missingEntryError(`user "${userName}"`, users, next)
  }

  const anonymousUser = new KubeconfigMap({}, 'kubeconfig', { folder: '' })
  return { name, namespace: context.string('namespace'), cluster, user: user ?? anonymousUser }
}

function mergeEntries(configs: KubeconfigMap[], type: EntryType): EntriesByName {
  // A Map keeps the last value of a key, so reversing the files lets the first file win.
  return new Map(configs.toReversed().flatMap((config) => [...readEntries(config, type)]))
}

function readEntries(config: KubeconfigMap, type: EntryType): EntriesByName {
  const entries: EntriesByName = new Map()
  for (const entry of config.maps(`${type}s`)) {
    const name = entry.string('name') ?? ''
    if (entries.has(name)) {
      throw config.invalidInput(`two ${type}s are named "${name}"`, 'remove or rename one of them.')
    }
    entries.set(name, entry.map(type, `kubeconfig ${type} "${name}"`))
  }
  return entries
}

function missingEntryError(missing: string, defined: EntriesByName, next: string): ProblemError {
  const names = [...defined.keys()].sort()
  return new ProblemError({
    reason: 'InvalidInput',
    message: `the kubeconfig has no ${missing}`,
    detail: names.length > 0 ? `It defines: ${formatList(names, 10)}` : 'It defines none.',
    next:
      names.length > 0 ? next : 'check that this is the right kubeconfig and that it is complete.',
  })
}
