// The app that the soak test deploys: its manifests, and how to read its state from the cluster.
import { callApi } from '../lab.mjs'
import { until } from '../until.mjs'

export const PASSWORD = 'soak-password-7Hq2mXv9'

/**
 * The healthy and broken variants of the app. `expectedReason` is the only correct `failure-reason`
 * output for a variant. The healthy variant has none.
 */
export const VARIANTS = {
  healthy: { pod: { nodeName: 'virtual' } },
  'missing image': { expectedReason: 'ImagePullFailed', rollsBack: true, tag: 'missing' },
  'crash after start': {
    expectedReason: 'CrashLoop',
    rollsBack: true,
    container: { command: ['sh', '-c', 'echo "$password"; sleep 1; exit 3'] },
  },
  unschedulable: {
    expectedReason: 'ProgressDeadlineExceeded',
    deadline: '5s',
    pod: { nodeSelector: { lab: 'nowhere' } },
  },
  'misspelt field': {
    expectedReason: 'InvalidManifest',
    writesNothing: true,
    pod: { nodename: 'virtual' },
  },
}

/**
 * Returns the manifests of one version of the app. `id` is unique to the version, and is written to
 * the ConfigMap, the Secret and the image tag. Only some versions have the ConfigMap `extra`, which
 * exercises pruning.
 */
export function appManifest({ variant, id, hasExtraConfigMap }) {
  const { pod, container, tag = 'ok', deadline = '2m' } = VARIANTS[variant]
  const labels = { app: 'web' }
  const app = {
    name: 'app',
    image: `lab.test/app:${tag}-${id}`,
    envFrom: [{ secretRef: { name: 'keys' } }],
    ...(pod && { readinessProbe: { tcpSocket: { port: 80 } } }),
    ...container,
  }
  const annotations = {
    'kube-rollout/progress-deadline': deadline,
    'kube-rollout/max-crashes': '2',
  }
  const objects = [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { id } },
    hasExtraConfigMap && { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'extra' } },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'keys' },
      stringData: { password: `${PASSWORD}-${id}` },
    },
    {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { generateName: 'migrate-', annotations: { 'kube-rollout/stage': '-1' } },
      // A Job with zero completions finishes without starting a pod.
      spec: {
        completions: 0,
        template: { spec: { restartPolicy: 'Never', containers: [app] } },
      },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'web', annotations },
      spec: {
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: { terminationGracePeriodSeconds: 1, ...pod, containers: [app] },
        },
      },
    },
  ]
  return objects
    .filter(Boolean)
    .map((object) => `---\n${JSON.stringify(object)}\n`)
    .join('')
}

/**
 * Reads the app's state directly from the API server, bypassing the fault proxy. It retries because
 * the API server may be restarting.
 */
export async function readAppState(lab, namespace) {
  const paths = [
    `/api/v1/namespaces/${namespace}/configmaps/settings`,
    `/api/v1/namespaces/${namespace}/configmaps/extra`,
    `/api/v1/namespaces/${namespace}/secrets/keys`,
    `/apis/apps/v1/namespaces/${namespace}/deployments/web`,
    `/apis/batch/v1/namespaces/${namespace}/jobs`,
  ]
  const read = () => Promise.all(paths.map((path) => callApi(lab, 'GET', path))).catch(() => {})
  const [settings, extra, keys, web, jobs] = await until(read)
  const parseVersionId = (text) => text?.split('-').at(-1)
  return {
    versionIds: [
      settings?.data.id,
      parseVersionId(keys && atob(keys.data.password)),
      parseVersionId(web?.spec.template.spec.containers[0].image),
    ],
    uids: [settings, keys, web].map((object) => object?.metadata.uid),
    hasExtraConfigMap: extra !== undefined,
    jobCount: jobs.items.length,
    isServing: web !== undefined && isServing(web),
  }
}

function isServing({ metadata, status }) {
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas]
  return status.observedGeneration === metadata.generation && counts.every((count) => count === 1)
}
