import { ProblemError } from '../../model/problem.js'
import { formatList } from '../../model/text.js'
import { Fields } from './fields.js'

export interface Context {
  name: string
  namespace?: string
  cluster: Fields
  user: Fields
}

type Section = 'context' | 'cluster' | 'user'

/** Merges as kubectl does: the first file to define a name, or the current context, wins. */
export function chooseContext(
  configs: Fields[],
  wanted: string | undefined,
  needsUser: (cluster: Fields) => boolean,
): Context {
  const contexts = merge(configs, 'context')
  const name = [wanted, ...configs.map((config) => config.text('current-context'))].find(Boolean)
  if (!name) throw missing('current context', contexts, 'set the context input.')
  const context = contexts.get(name)
  if (!context) throw missing(`context "${name}"`, contexts, 'set the context input to one it has.')

  const next = `define it, or correct the context "${name}".`
  const clusters = merge(configs, 'cluster')
  const clusterName = context.required('cluster')
  const cluster = clusters.get(clusterName)
  if (!cluster) throw missing(`cluster "${clusterName}"`, clusters, next)

  const users = merge(configs, 'user')
  const userName = context.text('user') ?? ''
  const user = users.get(userName)
  if (!user && userName && needsUser(cluster)) throw missing(`user "${userName}"`, users, next)

  const anonymous = new Fields({}, 'kubeconfig', { folder: '' })
  return { name, namespace: context.text('namespace'), cluster, user: user ?? anonymous }
}

function merge(configs: Fields[], section: Section): Map<string, Fields> {
  return new Map(configs.toReversed().flatMap((config) => [...entries(config, section)]))
}

function entries(config: Fields, section: Section): Map<string, Fields> {
  const named = new Map<string, Fields>()
  for (const entry of config.maps(`${section}s`)) {
    const name = entry.text('name') ?? ''
    if (named.has(name)) {
      throw config.invalid(`two ${section}s are named "${name}"`, 'remove or rename one of them.')
    }
    named.set(name, entry.map(section, `kubeconfig ${section} "${name}"`))
  }
  return named
}

function missing(what: string, known: Map<string, Fields>, next: string): ProblemError {
  const names = [...known.keys()].sort()
  return new ProblemError({
    reason: 'InvalidInput',
    message: `the kubeconfig has no ${what}`,
    detail: names.length > 0 ? `It has: ${formatList(names, 10)}` : 'It defines none.',
    next: names.length > 0 ? next : 'check that the whole kubeconfig was saved, and the right one.',
  })
}
