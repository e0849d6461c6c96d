// The reasons why two versions of a Deployment cannot run side by side.
import { isDeepStrictEqual } from 'node:util'
import { dig, digList, digString, type FieldPath } from '../model/json.js'
import type { KubeObject } from '../model/object.js'
import type { Problem } from '../model/problem.js'
import { type Change, displayName, locationOf } from '../plan/plan.js'
import { podLabelsOf } from './objects.js'
import { type DeploymentUpdate, objectAfter } from './selection.js'
import { selects } from './services.js'

const VOLUMES = ['spec', 'template', 'spec', 'volumes']

export function refusal(update: Change, cause: string, path?: FieldPath, remedy?: string): Problem {
  const exemption =
    'annotate it `kube-rollout/strategy: rolling` to update it in place at promotion.'
  return {
    ...locationOf(update, path),
    reason: 'InvalidManifest',
    message: `it cannot have a candidate, because ${cause}`,
    next: remedy ? `${remedy}, or ${exemption}` : exemption,
  }
}

/** For each of the Deployment's volumes, the name of its PVC if it has one. */
export function claimNamesOf(update: Change): (string | undefined)[] {
  return digList(update.desired, ...VOLUMES).map((volume) =>
    digString(volume, 'persistentVolumeClaim', 'claimName'),
  )
}

/** `claims` are the PVCs of `claimNamesOf`, in the same order. */
export function findReasonNotToRunTwice(
  update: DeploymentUpdate,
  claims: readonly (KubeObject | undefined)[],
): Problem | undefined {
  const strategyPath = ['spec', 'strategy', 'type']
  if (dig(objectAfter(update), ...strategyPath) === 'Recreate') {
    const cause = 'its strategy is Recreate, so two versions must not run at once'
    return refusal(update, cause, strategyPath)
  }
  for (const [index, claim] of claims.entries()) {
    const modes = digList(claim, 'spec', 'accessModes').map(String)
    if (!claim || modes.some((mode) => mode.endsWith('Many'))) continue
    const cause = `its PVC ${claim.metadata.name} is ${modes.join(' and ')}, so two versions must not mount it at once`
    return refusal(update, cause, [...VOLUMES, index])
  }
  return undefined
}

/** One Service stands in front of both versions until promotion, so it must fit both. */
export function findServiceMismatch(
  update: DeploymentUpdate,
  service: Change,
): Problem | undefined {
  const { before, desired } = service
  const newLabels = podLabelsOf(objectAfter(update))
  const isInSameNamespace = service.ref.namespace === update.ref.namespace
  if (!before || !isInSameNamespace) return undefined
  if (!selects(before, podLabelsOf(update.before)) || !selects(desired, newLabels)) return undefined

  const name = displayName(service)
  if (!selects(before, newLabels)) {
    const cause = `the selector of ${name} changes with it`
    return refusal(update, cause, undefined, 'select only labels that both versions have')
  }
  const newTargets = targetPortsOf(desired)
  const isRetargeted = [...targetPortsOf(before)].some(
    ([port, target]) => newTargets.has(port) && !isDeepStrictEqual(newTargets.get(port), target),
  )
  if (!isRetargeted) return undefined
  const cause = `a targetPort of ${name} changes with it`
  return refusal(update, cause, undefined, 'change the Service in a deploy of its own')
}

function targetPortsOf(service: KubeObject): Map<string, unknown> {
  return new Map(
    digList(service, 'spec', 'ports').map((port) => [
      `${String(dig(port, 'port'))}/${digString(port, 'protocol') ?? 'TCP'}`,
      dig(port, 'targetPort') ?? dig(port, 'port'),
    ]),
  )
}
