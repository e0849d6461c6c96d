import { ignoring } from '../../cluster/api-error.js'
import { createBatchReader } from '../../cluster/batch-reader.js'
import { AUTOSCALERS, CRDS, qualifiedName } from '../../cluster/resource.js'
import { rulesFor } from '../../health/assess.js'
import { celSyntaxError } from '../../health/custom/cel.js'
import { digString } from '../../model/json.js'
import { CRD, isCustomResource } from '../../model/kinds.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import { type Problem, ProblemError } from '../../model/problem.js'
import { registerSecret } from '../../redact/register-secret.js'
import { about, isKind, type ResolvedObject } from '../members.js'
import type { Session } from '../session.js'
import type { Found } from './change.js'
import { rejection } from './rejection.js'

const SCALABLE = ['Deployment.apps', 'StatefulSet.apps', 'ReplicaSet.apps', 'ReplicationController']

/** Reads every member as it is now, and what bears on how it is applied and judged. */
export async function snapshot(
  session: Session,
  members: readonly ResolvedObject[],
): Promise<Found[]> {
  const read = createBatchReader(
    session.api,
    members.map(({ ref: address }) => address),
  )
  const autoscalers = once((namespace) => autoscalersIn(session, namespace))
  const definitions = once((name) => definitionOf(session, name, members))
  const planned = members.filter((member) => isKind(member, 'HorizontalPodAutoscaler.autoscaling'))

  async function find(member: ResolvedObject): Promise<Found> {
    const { ref: address, manifest } = member
    const custom = isCustomResource(manifest.object)
    const scalable = (custom && address.namespace !== '') || isKind(member, ...SCALABLE)
    const [before, live, crd] = await Promise.all([
      read(address),
      scalable ? autoscalers(address.namespace) : [],
      custom ? definitions(qualifiedName(address.resource)) : undefined,
    ])
    registerSecret(session.reporter.redactor, before)
    const targets = (autoscaler: KubeObject): boolean => isTargetOf(autoscaler, member)
    const autoscaled = planned.some((each) => targets(each.manifest.object)) || live?.some(targets)
    return { ...member, before, autoscaled, rules: rulesFor(manifest.object, crd) }
  }

  const results = await Promise.allSettled(members.map(find))
  const found = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
  const newNamespaces = found.filter((each) => isKind(each, 'Namespace') && !each.before)
  const problems: Problem[] = []
  const all = members.map((member, index): Found => {
    const result = results[index]
    if (result?.status === 'fulfilled') return result.value
    // Our rights in a namespace that is yet to be made may come with it.
    if (!newNamespaces.some(({ ref: address }) => address.name === member.ref.namespace)) {
      problems.push(rejection(result?.reason, member, session))
    }
    return { ...member, rules: rulesFor(member.manifest.object) }
  })
  problems.push(...all.flatMap(brokenRules))
  if (problems.length > 0) throw new ProblemError(problems)
  return all
}

function once<T>(read: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const answers = new Map<string, Promise<T>>()
  return (key) => {
    const answer = answers.get(key) ?? read(key)
    answers.set(key, answer)
    return answer
  }
}

async function autoscalersIn(
  { api }: Session,
  namespace: string,
): Promise<KubeObject[] | undefined> {
  const page = await api.list({ resource: AUTOSCALERS, namespace }).catch(ignoring(403, 404))
  return page?.items
}

function isTargetOf(autoscaler: KubeObject, { ref: address, manifest }: ResolvedObject): boolean {
  const target = (field: string): string =>
    digString(autoscaler, 'spec', 'scaleTargetRef', field) ?? ''
  const kind = groupKindOf({
    apiVersion: target('apiVersion') || manifest.object.apiVersion,
    kind: target('kind'),
  })
  const sameName =
    target('name') === address.name && autoscaler.metadata.namespace === address.namespace
  return sameName && kind === groupKindOf(manifest.object)
}

/** For its `ready-when` and `failed-when`. Many deployers may not read CRDs, and most CRDs have neither. */
async function definitionOf(
  { api }: Session,
  name: string,
  members: readonly ResolvedObject[],
): Promise<KubeObject | undefined> {
  const ours = members.find((member) => isKind(member, CRD) && member.ref.name === name)
  return (
    ours?.manifest.object ?? api.get({ resource: CRDS, namespace: '', name }).catch(ignoring(403))
  )
}

/** The manifests' own rules were checked as they were read, but not those on a CRD in the cluster. */
function brokenRules(found: Found): Problem[] {
  const { readyWhen, failedWhen } = found.rules
  const error = [readyWhen, failedWhen].map((rule) => rule && celSyntaxError(rule)).find(Boolean)
  if (!error) return []
  return [
    {
      ...about(found),
      reason: 'InvalidManifest',
      message: 'a rule on its CRD does not parse',
      detail: error,
      next: `mend the kube-rollout annotations of CRD ${qualifiedName(found.ref.resource)}.`,
    },
  ]
}
