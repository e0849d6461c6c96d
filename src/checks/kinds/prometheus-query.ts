// The variables in a Prometheus query.
import { suggest } from '../../model/suggest.js'
import type { Check } from '../core/check.js'

export interface QueryVariables {
  namespace: string
  pods: readonly string[]
  stablePods: readonly string[]
}

const NAMES = ['namespace', 'pods', 'stable_pods'] as const
const VARIABLE = /\$(?:([a-z_]\w*)|\{([a-z_]\w*)\})/gi

// An empty expression would match every series that lacks the label. No pod's name has an underscore.
const MATCHES_NO_POD = 'no_pods'

export function usesNewPods(check: Check): boolean {
  return check.kind === 'prometheus' && variablesIn(check.query).includes('pods')
}

export function usesStablePods(check: Check): boolean {
  return check.kind === 'prometheus' && variablesIn(check.query).includes('stable_pods')
}

/** Finds mistakes that Prometheus would accept, and answer with no data. */
export function findQueryMistake(query: string): { message: string; next: string } | undefined {
  // `label_replace` refers to the named groups of its regular expression in the same way.
  const unknown = variablesIn(query).find(
    (name) => !NAMES.some((known) => known === name) && !query.includes(`<${name}>`),
  )
  if (unknown) {
    const suggestion = suggest(unknown, NAMES)
    return {
      message: `the query has an unknown variable, $${unknown}`,
      next: suggestion
        ? `did you mean $${suggestion}?`
        : 'replace it with its value. Only $namespace, $pods and $stable_pods are filled in.',
    }
  }
  const [, name] = /=\s*["'`]\$\{?((?:stable_)?pods)\b/.exec(query) ?? []
  if (!name) return undefined
  return {
    message: `$${name} is a regular expression, but the query compares it as text`,
    next: `write pod=~"$${name}" or pod!~"$${name}".`,
  }
}

/** A short name: `query of requests_total`, after the first metric that has a selector or a range. */
export function nameQuery(query: string): string {
  const [, metric] = /(?<![\w:])([a-z_:][\w:]*)\s*[{[]/i.exec(query) ?? []
  return metric ? `query of ${metric}` : query
}

export function resolveQuery(query: string, variables: QueryVariables): string {
  const values = new Map([
    ['namespace', variables.namespace],
    ['pods', toPattern(variables.pods)],
    ['stable_pods', toPattern(variables.stablePods)],
  ])
  return query.replace(
    VARIABLE,
    (text, bare?: string, braced?: string) => values.get(bare ?? braced ?? '') ?? text,
  )
}

function variablesIn(query: string): string[] {
  return [...query.matchAll(VARIABLE)].map(([, bare, braced]) => bare ?? braced ?? '')
}

/** A backslash means different things in PromQL's kinds of string, so the pattern has none. */
function toPattern(names: readonly string[]): string {
  const escaped = names.map((name) => name.replace(/[^a-z0-9-]/g, '[.]'))
  return escaped.toSorted().join('|') || MATCHES_NO_POD
}
