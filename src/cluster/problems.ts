import { type FailureReason, type Problem, ProblemError } from '../model/problem.js'
import { pluralize } from '../model/text.js'
import { ApiError } from './api-error.js'

const REMEDIES: Partial<Record<FailureReason, string>> = {
  ClusterUnreachable:
    "check the kubeconfig's server and certificate authority, and that this machine can reach the API server.",
  Unauthorized: "renew the credentials, and check that they are this cluster's.",
  AdmissionDenied: 'change the manifest to meet that policy, or ask its owner for an exception.',
  RetriesExhausted:
    'deploy again once the cluster has recovered, or raise max-retries and retry-timeout.',
}

/** What to tell the user of an error that they can mend. Any other is a bug, and is thrown on. */
export function problemsOf(error: unknown): Problem[] {
  if (error instanceof ProblemError) return error.problems
  if (error instanceof ApiError) return [apiProblem(error)]
  throw error
}

export function apiProblem(error: ApiError): Problem {
  const { reason, operation, attempts: tries, message } = error
  const right = missingPermission(error)
  return {
    reason,
    message: `could not ${operation}${tries > 1 ? ` in ${pluralize(tries, 'try', 'tries')}` : ''}`,
    detail: message,
    next: right ? `grant the deployer the right to ${right}.` : REMEDIES[reason],
  }
}

/** `list pods in shop`, from the authorizer's refusal. */
export function missingPermission({ message }: Error): string | undefined {
  const refusal =
    /cannot (\w+) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?/
  const [, verb, resource, group, namespace] = refusal.exec(message) ?? []
  if (!verb || !resource) return undefined
  return `${verb} ${resource}${group ? `.${group}` : ''}${namespace ? ` in ${namespace}` : ''}`
}
