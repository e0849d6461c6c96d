import { isRollingWorkload } from '../../model/kinds.js'
import type { Manifest } from '../../model/manifest.js'
import { ProblemError } from '../../model/problem.js'
import { registerSecret } from '../../redact/register-secret.js'
import { Attempt } from '../apply/attempt.js'
import { resolveMembers } from '../members.js'
import type { Change } from '../plan/change.js'
import { Planner } from '../plan/plan.js'
import { snapshot } from '../plan/snapshot.js'
import { Release } from '../release/release.js'
import type { Session } from '../session.js'
import { carryOut, watching } from './carry-out.js'
import { notDeployed } from './watch.js'

/** `mode: restart`: replaces the pods of the set's workloads, and changes nothing else. */
export async function restart(session: Session, manifests: Manifest[]): Promise<void> {
  // The new pods may print these, and the live Secrets may not be ours to read.
  for (const { object } of manifests) registerSecret(session.reporter.redactor, object)
  const rolling = manifests.filter(({ object }) => isRollingWorkload(object))
  if (rolling.length === 0) {
    throw new ProblemError({
      reason: 'InvalidInput',
      message: 'there is nothing to restart',
      next: 'name manifests that hold a Deployment, a StatefulSet or a DaemonSet.',
    })
  }
  const [workloads] = await Promise.all([resolveMembers(session, rolling), Release.read(session)])
  const found = await snapshot(session, workloads)
  const missing = found.filter(({ before }) => !before)
  if (missing.length > 0) throw new ProblemError(missing.map(notDeployed))

  const changes = found.map((each): Change => ({
    ...each,
    desired: each.manifest.object,
    action: 'Restarted',
    write: true,
    takeovers: [],
  }))
  session.reporter.section('Restarting')
  await watching(session, workloads, (rollout) =>
    carryOut(session, workloads, new Attempt(session, new Planner(session), rollout, changes)),
  )
}
