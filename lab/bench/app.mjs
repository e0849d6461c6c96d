// The app that the benchmark deploys. Each of its services is a ConfigMap, a Service and a
// Deployment. The pods run on the virtual node, so they are ready immediately.
import { callApi } from '../lab.mjs'

export function appManifest(serviceCount, version) {
  const objects = Array.from({ length: serviceCount }, (_, index) =>
    serviceObjects(`s${index}`, version),
  )
  return objects
    .flat()
    .map((object) => `---\n${JSON.stringify(object)}\n`)
    .join('')
}

/** Counts the Deployments that serve this version, to verify a tool's report of success. */
export async function countServingDeployments(lab, namespace, version) {
  const { items } = await callApi(lab, 'GET', `/apis/apps/v1/namespaces/${namespace}/deployments`)
  return items.filter(
    ({ metadata, spec, status }) =>
      spec.template.spec.containers[0].image === imageFor(version) &&
      status.observedGeneration === metadata.generation &&
      status.updatedReplicas === 1 &&
      status.availableReplicas >= 1,
  ).length
}

function imageFor(version) {
  return `lab.test/app:${version}`
}

function serviceObjects(name, version) {
  const metadata = { name }
  const labels = { app: name }
  const readinessProbe = { tcpSocket: { port: 80 } }
  const containers = [{ name: 'app', image: imageFor(version), readinessProbe }]
  const template = { metadata: { labels }, spec: { nodeName: 'virtual', containers } }
  const selector = { matchLabels: labels }
  return [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { version } },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: labels, ports: [{ port: 80 }] },
    },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { selector, template } },
  ]
}
