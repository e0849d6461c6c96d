// Ready-made manifests and pod options that several test files use, built on manifests.ts.
import {
  configMap,
  crd,
  deployment,
  jsonDocument,
  type PodOptions,
  READY,
  type WorkloadOptions,
} from './manifests.js'
import type { TestContext } from './test-context.js'

/** Pods on the lab's virtual node are ready at once, and start no container. */
export const ON_VIRTUAL_NODE: PodOptions = { pod: 'nodeName: virtual' }
/** No node matches, so the pod is never scheduled and the rollout neither finishes nor fails. */
export const UNSCHEDULABLE: PodOptions = { pod: 'nodeSelector: {node: none}' }
/** The pod is never scheduled, because it requests more CPU than any node has. */
export const TOO_MUCH_CPU: PodOptions = { container: 'resources: {requests: {cpu: "99"}}' }
export const MISSING_IMAGE: PodOptions = { image: 'lab.test/app:missing' }

/** A Deployment of the image `lab.test/app:VERSION`, by default on the virtual node. */
export function app(version: number, options: WorkloadOptions = {}): string {
  // With a readiness probe, the deploy does not wait for the settle time.
  const container = `${READY}\n${options.container ?? ''}`
  return deployment({ ...ON_VIRTUAL_NODE, image: `lab.test/app:${version}`, ...options, container })
}

/** A Deployment that stays on the virtual node, whatever `options.pod` adds. */
export function virtualDeployment(options: WorkloadOptions = {}): string {
  return deployment({ ...options, pod: `nodeName: virtual\n${options.pod ?? ''}` })
}

/** An empty ConfigMap for each name. */
export function configMaps(...names: string[]): string {
  return names.map((name) => configMap({}, name)).join('')
}

/** An object with `apiVersion: v1`. `fields` are its other top-level fields. */
export function coreObject(
  kind: string,
  name: string,
  fields: object,
  annotations?: object,
): string {
  return jsonDocument({ apiVersion: 'v1', kind, metadata: { name, annotations }, ...fields })
}

export function service(spec: object = {}, annotations?: object): string {
  const defaults = { selector: { app: 'web' }, ports: [{ port: 80 }] }
  return coreObject('Service', 'web', { spec: { ...defaults, ...spec } }, annotations)
}

/** A PVC named `data`. The deploy does not wait for it to be bound. */
export function pvc(annotations: object = {}, accessMode = 'ReadWriteOnce'): string {
  const spec = { accessModes: [accessMode], resources: { requests: { storage: '1Gi' } } }
  const allAnnotations = { 'kube-rollout/wait': 'false', ...annotations }
  return coreObject('PersistentVolumeClaim', 'data', { spec }, allAnnotations)
}

/** A HorizontalPodAutoscaler for the Deployment `web`. */
export function autoscaler(minReplicas: number): string {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }
  return jsonDocument({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec: { minReplicas, maxReplicas: 9, scaleTargetRef },
  })
}

/** A Binding, which assigns a pod to a node as the scheduler would. */
export function podBinding(podName: string, nodeName: string): string {
  return coreObject('Binding', podName, { target: { name: nodeName } })
}

/** A `Widget` CRD that only this scenario uses, and a function that builds a Widget's manifest. */
export function widgetCrd(t: TestContext) {
  const group = `${t.namespace}.lab.test`
  const name = `widgets.${group}`
  t.defer(() => t.kubectl(`delete crd ${name} --ignore-not-found --wait=false`))
  return {
    name,
    definition: crd(group, 'Widget'),
    widget: (spec: object, annotations: object = { 'kube-rollout/wait': 'false' }) =>
      jsonDocument({
        apiVersion: `${group}/v1`,
        kind: 'Widget',
        metadata: { name: 'w', annotations },
        spec,
      }),
  }
}
