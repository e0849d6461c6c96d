import { hasOptionalStatus } from '../../health/custom/plain-config.js'
import { groupBy } from '../../model/group-by.js'
import { isCustomResource } from '../../model/kinds.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import type { Note } from '../../model/problem.js'
import { suggest } from '../../model/suggest.js'
import type { DesiredObject } from '../../plan/plan.js'
import type { ClusterReader } from './cluster-reader.js'
import { type PodTemplate, podTemplateOf } from './pod-templates.js'

/** The result for one thing that a rule has examined: a warning, or undefined if it is fine. */
export type LintResult = Note | undefined | Promise<Note | undefined>

/** Returns nothing for an object of a kind that the rule is not about. */
export type LintRule = (object: DesiredObject, scope: LintScope) => LintResult[]

/** An object of the deploy that has a pod template, or is a pod. */
interface Workload {
  object: DesiredObject
  template: PodTemplate
}

// Common custom resources whose operators create no workloads or Services for them.
const CONFIGURATION_KIND = new RegExp(
  [
    String.raw`\.(cert-manager\.io|external-secrets\.io|traefik\.io|traefik\.containo\.us)$`,
    String.raw`\.(secrets-store\.csi\.x-k8s\.io|cloud\.google\.com|networking\.gke\.io)$`,
    String.raw`^(\w+Route|ReferenceGrant|\w+Policy)\.gateway\.networking\.k8s\.io$`,
    String.raw`^(SealedSecret\.bitnami\.com|VerticalPodAutoscaler\.autoscaling\.k8s\.io)$`,
    String.raw`^(ScaledObject|TriggerAuthentication)\.keda\.sh$`,
    String.raw`^(Route\.route\.openshift\.io|CiliumNetworkPolicy\.cilium\.io)$`,
  ].join('|'),
)

/** What the rules may look at: the deploy's objects, and the cluster. */
export class LintScope {
  readonly cluster: ClusterReader
  readonly #byNamespace: Map<string, DesiredObject[]>
  readonly #byKind: Map<string, DesiredObject[]>
  readonly #workloads: Map<string, Workload[]>
  readonly #operatorNamespaces: Set<string>

  constructor(objects: readonly DesiredObject[], cluster: ClusterReader) {
    this.cluster = cluster
    this.#byNamespace = groupBy(objects, ({ ref }) => [ref.namespace])
    this.#byKind = groupBy(objects, ({ ref, desired }) => [
      `${ref.namespace}/${groupKindOf(desired)}`,
    ])
    const workloads = objects.flatMap((object) => {
      const template = podTemplateOf(object.desired)
      return template ? { object, template } : []
    })
    this.#workloads = groupBy(workloads, ({ object }) => [object.ref.namespace])
    this.#operatorNamespaces = new Set(
      objects.filter(({ desired }) => mayCreateObjects(desired)).map(({ ref }) => ref.namespace),
    )
  }

  /** The deploy's objects in a namespace, or only those of a kind such as `Deployment.apps`. */
  objectsIn(namespace: string, groupKind?: string): DesiredObject[] {
    const objects = groupKind
      ? this.#byKind.get(`${namespace}/${groupKind}`)
      : this.#byNamespace.get(namespace)
    return objects ?? []
  }

  workloadsIn(namespace: string): Workload[] {
    return this.#workloads.get(namespace) ?? []
  }

  /** Whether a custom resource of the deploy may make an operator create what is missing. */
  mayOperatorAddObjects(namespace: string): boolean {
    return this.#operatorNamespaces.has(namespace) || this.#operatorNamespaces.has('')
  }
}

function mayCreateObjects(object: KubeObject): boolean {
  if (!isCustomResource(object) || hasOptionalStatus(object)) return false
  return !CONFIGURATION_KIND.test(groupKindOf(object))
}

/** Returns the next step for a name that none of `objects` has. */
export function adviseOnName(name: string, kind: string, objects: DesiredObject[]): string {
  const names = objects.map(({ ref }) => ref.name)
  const meant = suggest(name, names)
  return meant
    ? `check the name: the manifests have a ${kind} named ${meant}.`
    : `correct the name, or add the ${kind} to the manifests.`
}
