// The objects of the lab's gateway and of its Prometheus. Each list ends with the one to wait for.
import { GATEWAY_PORT } from '../network.mjs'

export const GATEWAY_OBJECTS = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'lab' } },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IngressClass',
    metadata: { name: 'lab' },
    spec: { controller: 'traefik.io/ingress-controller' },
  },
  {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'GatewayClass',
    metadata: { name: 'lab' },
    spec: { controllerName: 'traefik.io/gateway-controller' },
  },
  {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'Gateway',
    metadata: { name: 'lab', namespace: 'lab' },
    spec: {
      gatewayClassName: 'lab',
      listeners: [
        {
          name: 'web',
          protocol: 'HTTP',
          port: GATEWAY_PORT,
          allowedRoutes: { namespaces: { from: 'All' } },
        },
      ],
    },
  },
]

const PROMETHEUS_CONFIG = `global: { scrape_interval: 1s }
scrape_configs:
  - job_name: pods
    kubernetes_sd_configs: [{ role: pod }]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_path]
        action: keep
        regex: .+
      - source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_path]
        target_label: __metrics_path__
      - { source_labels: [__meta_kubernetes_namespace], target_label: namespace }
      - { source_labels: [__meta_kubernetes_pod_name], target_label: pod }
`

/** Prometheus runs in a pod, so that a check can reach it through the API server. */
export function prometheusObjects(programPath) {
  const metadata = { name: 'prometheus', namespace: 'lab' }
  const labels = { app: 'prometheus' }
  const container = {
    name: 'prometheus',
    image: 'lab.test/prometheus:1',
    command: ['/prometheus', '--config.file=/config/config.yaml', '--storage.tsdb.path=/tmp/data'],
    // A startup probe, unlike a readiness probe, cannot fail later when the machine is busy.
    startupProbe: {
      httpGet: { path: '/-/ready', port: 9090 },
      periodSeconds: 1,
      failureThreshold: 90,
    },
    volumeMounts: [
      { name: 'program', mountPath: '/prometheus', readOnly: true },
      { name: 'config', mountPath: '/config' },
    ],
  }
  const volumes = [
    { name: 'program', hostPath: { path: programPath, type: 'File' } },
    { name: 'config', configMap: { name: 'prometheus' } },
  ]
  const podSpec = { serviceAccountName: 'prometheus', containers: [container], volumes }
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRoleBinding',
      metadata: { name: 'prometheus' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'config.yaml': PROMETHEUS_CONFIG } },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { selector: labels, ports: [{ name: 'web', port: 9090 }] },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: podSpec },
      },
    },
  ]
}
