// The app that the soak test deploys: the lab's web app, with a Secret, a migration and a volume.
import { httpRouteObject, webAppObjects } from '../traffic/web-app.mjs'
import { LEAK_AND_FAIL, passwordOf } from './password.mjs'

/**
 * @typedef {object} Version
 * @property {string} id Is in the image's tag, the ConfigMaps and the Secret.
 * @property {string} [flaw] A key of `FLAWS`.
 * @property {number} replicas
 * @property {boolean} hasExtra Has a ConfigMap that must be pruned when a later version lacks it.
 * @property {boolean} hasVolume Has a PVC, which must never be pruned.
 * @property {string} [colour] The main ConfigMap's value, if someone has edited it.
 */

/**
 * @typedef {object} Site Where and how one release is deployed.
 * @property {string} namespace
 * @property {boolean} isChart
 * @property {'service' | 'gateway'} [via] How requests reach it. Without it, its pods are virtual.
 */

const REAL_NODE = { nodeName: undefined }

/** How each kind of broken version differs from a healthy one. */
export const FLAWS = {
  'missing image': { app: { image: 'lab.test/app:missing' }, pod: REAL_NODE },
  crash: { app: { beforeStart: LEAK_AND_FAIL }, pod: REAL_NODE },
  unschedulable: { pod: { ...REAL_NODE, nodeSelector: { lab: 'nowhere' } }, deadline: '5s' },
  'misspelt field': { pod: { nodename: 'virtual' } },
  'failing check': { app: { errorPercent: 100 } },
}

/**
 * Returns the objects that the cluster must match field by field.
 * @param {Site} site
 * @param {Version} version
 */
export function appObjects({ namespace, via }, version) {
  const { id, replicas, colour = id } = version
  const { app, pod, deadline = '2m' } = FLAWS[version.flaw] ?? {}
  const options = { version: id, colour, replicas, drainSeconds: via ? 5 : 0, ...app }
  const [settings, service, deployment] = webAppObjects(options)

  deployment.metadata.annotations = {
    'kube-rollout/progress-deadline': deadline,
    'kube-rollout/max-crashes': '2',
  }
  const { template } = deployment.spec
  // No check reads the app's metrics, so Prometheus need not scrape it.
  delete template.metadata.annotations
  template.spec.containers[0].envFrom = [{ secretRef: { name: 'keys' } }]
  Object.assign(template.spec, via ? {} : { nodeName: 'virtual' }, pod)

  return [
    settings,
    coreObject('Secret', 'keys', { stringData: { password: passwordOf(version) } }),
    service,
    deployment,
    ...(version.hasExtra ? [coreObject('ConfigMap', 'extra', { data: { id } })] : []),
    ...(via === 'gateway' ? [httpRouteObject(namespace)] : []),
  ]
}

/** With zero completions, it finishes without starting a pod. */
export function migrationJob({ id }, metadata) {
  const container = {
    name: 'migrate',
    image: `lab.test/app:${id}`,
    envFrom: [{ secretRef: { name: 'keys' } }],
  }
  const template = { spec: { restartPolicy: 'Never', containers: [container] } }
  return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { completions: 0, template } }
}

/** The volume and its claim find each other by a storage class that is named after the namespace. */
export function storageObjects({ namespace }) {
  const common = { storageClassName: namespace, accessModes: ['ReadWriteOnce'] }
  const size = { storage: '1Mi' }
  return {
    volume: coreObject('PersistentVolume', namespace, {
      spec: { ...common, capacity: size, hostPath: { path: `/run/${namespace}` } },
    }),
    claim: coreObject('PersistentVolumeClaim', 'data', {
      spec: { ...common, resources: { requests: size } },
    }),
  }
}

function coreObject(kind, name, fields) {
  return { apiVersion: 'v1', kind, metadata: { name }, ...fields }
}
