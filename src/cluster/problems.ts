import {
  type FailureReason,
  messageWithDetail,
  type Problem,
  ProblemError,
} from '../model/problem.js'
import { pluralize } from '../model/text.js'
import { ApiError } from './api-error.js'

const NEXT_STEPS: Partial<Record<FailureReason, string>> = {
  ClusterUnreachable:
    "check the kubeconfig's server and certificate authority, and that this machine can reach the API server.",
  Unauthorized: 'renew the credentials, and check that they are for this cluster.',
  AdmissionDenied:
    "change the manifest to comply with the admission policy, or ask the policy's owner for an exception.",
  RetriesExhausted:
    'deploy again once the cluster has recovered, or raise max-retries and retry-timeout.',
}

/**
 * Converts an error that the user can fix into problems. Any other error is a bug, and is rethrown.
 */
export function toProblems(error: unknown): Problem[] {
  if (error instanceof ProblemError) return error.problems
  if (error instanceof ApiError) return [apiErrorToProblem(error)]
  throw error
}

/** Returns a line for each of the error's problems, to use as another note's detail. */
export function describeError(error: unknown): string {
  return toProblems(error).map(messageWithDetail).join('\n')
}

/** Describes a failed request for the user, with a suggested next step where there is one. */
export function apiErrorToProblem(
  error: ApiError,
  permission = parseMissingPermission(error),
): Problem {
  const { reason, operation, attempts, message } = error
  const afterAttempts = attempts > 1 ? ` after ${pluralize(attempts, 'attempt')}` : ''
  return {
    reason,
    message: `could not ${operation}${afterAttempts}`,
    detail: message,
    next: permission ? `grant the deployer permission to ${permission}.` : NEXT_STEPS[reason],
  }
}

/** Extracts the missing permission, such as `list pods in shop`, from an authorization error. */
export function parseMissingPermission({ message }: Error): string | undefined {
  const pattern =
    /cannot (\w+) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?/
  const [, verb, resource, group, namespace] = pattern.exec(message) ?? []
  if (!verb || !resource) return undefined
  return `${verb} ${resource}${group ? `.${group}` : ''}${namespace ? ` in ${namespace}` : ''}`
}
