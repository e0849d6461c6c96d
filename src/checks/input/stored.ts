import { ProblemError } from '../../model/problem.js'
import { readChecks, type ReadChecksOptions } from './read.js'

/**
 * Throws unless checks that were read from the cluster are what `formatChecks` writes. Otherwise,
 * anyone who may edit the release record could make the runner run a command or read a file.
 */
export async function assertSafeStoredChecks(
  stored: string,
  options: ReadChecksOptions,
): Promise<void> {
  const checks = stored.startsWith('[') ? await readChecks(stored, options) : undefined
  if (checks?.every(({ kind }) => kind !== 'run')) return
  throw new ProblemError({
    reason: 'InvalidInput',
    message: 'the checks in the release record name a command or a file, so nothing is promoted',
    detail:
      'kube-rollout stores only http and prometheus checks, so someone else has changed them.',
    next: 'find out who changed the record, then use `mode: abort` and deploy again.',
  })
}
