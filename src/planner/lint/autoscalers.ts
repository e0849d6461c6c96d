import { digString } from '../../model/json.js'
import { describeObject, type ObjectRef } from '../../model/object.js'
import { type DesiredObject, isKind, locationOf } from '../../plan/plan.js'
import { adviseOnName, type LintResult, type LintScope } from './scope.js'

const TARGET = ['spec', 'scaleTargetRef']

/** Finds a HorizontalPodAutoscaler whose target does not exist. */
export function lintAutoscaler(hpa: DesiredObject, scope: LintScope): LintResult[] {
  if (!isKind(hpa, 'HorizontalPodAutoscaler.autoscaling')) return []
  const read = (field: string): string => digString(hpa.desired, ...TARGET, field) ?? ''
  const { namespace } = hpa.ref
  const target: ObjectRef = {
    apiVersion: read('apiVersion'),
    kind: read('kind'),
    namespace,
    name: read('name'),
  }
  const sameKind = scope.objectsIn(namespace).filter(({ ref }) => ref.resource.kind === target.kind)
  const isInManifests = sameKind.some(({ ref }) => ref.name === target.name)
  const isComplete = target.apiVersion && target.kind && target.name
  if (isInManifests || !isComplete || scope.mayOperatorAddObjects(namespace)) return []

  const warning = {
    ...locationOf(hpa, [...TARGET, 'name']),
    message: `its target ${describeObject(target)} is not in the manifests or the cluster`,
    next: adviseOnName(target.name, target.kind, sameKind),
  }
  return [scope.cluster.get(target).then((live) => (live ? undefined : warning))]
}
