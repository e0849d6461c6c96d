// The warnings about objects that are valid but cannot work.
import { expect } from '@jest/globals'
import { app, jsonDocument, scenario, service, UNAVAILABLE } from './support/index.js'

const MISTAKES = `apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  ports: [{port: 80}]
  selector: {app: wbe}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {kube-rollout/wait: "false"}}
spec:
  defaultBackend:
    service:
      name: web
      port: {number: 81}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop, annotations: {kube-rollout/wait: "false"}}
spec:
  maxReplicas: 2
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wbe}
`

function daemonSet(name: string, ...terms: object[][]): string {
  const nodeSelectorTerms = terms.map((matchExpressions) => ({ matchExpressions }))
  const spec = {
    containers: [{ name: 'app', image: 'lab.test/app:1' }],
    affinity: {
      nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
    },
  }
  const labels = { app: name }
  return jsonDocument({
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  })
}

scenario('plan and deploy warn on the line of a reference to nothing', async (t) => {
  await t.apply(app(1) + service())

  for (const mode of ['plan', 'deploy']) {
    const run = await t.deploy(MISTAKES, { mode })

    expect(run.outputs.phase).toBe('Completed')
    expect(run.annotations.filter(({ level }) => level === 'warning')).toMatchObject([
      { line: 6, message: expect.stringContaining('app=wbe matches no pod template') },
      { line: 15, message: expect.stringContaining('web has no port 81') },
      { line: 22, message: expect.stringContaining('wbe is not in the manifests or the cluster') },
    ])
  }
})

scenario('what the cluster has, or may have, gets no warning', async (t) => {
  await t.apply(app(1, { replicas: 0 }) + service())
  const corrected = MISTAKES.replaceAll('wbe', 'web').replace('81', '80')
  const kubeconfig = await t.kubeconfigFor([
    {
      apiGroups: ['*'],
      resources: ['services', 'ingresses', 'horizontalpodautoscalers'],
      verbs: ['*'],
    },
  ])
  const { kubeconfig: failingLists } = await t.faultProxy(({ path }) =>
    path.includes('/pods') ? UNAVAILABLE : undefined,
  )
  const unknowable = MISTAKES.replace('81', '80')

  const runs = await Promise.all([
    t.deploy(undefined, { mode: 'plan', manifests: t.write('a.yaml', corrected) }),
    t.deploy(undefined, { mode: 'plan', manifests: t.write('b.yaml', unknowable) }, { kubeconfig }),
    t.deploy(
      undefined,
      { mode: 'plan', manifests: t.write('c.yaml', service({ selector: { app: 'wbe' } })) },
      { kubeconfig: failingLists },
    ),
  ])

  for (const { outputs } of runs) {
    expect(outputs).toMatchObject({ phase: 'Completed', 'warning-count': '0', 'retry-count': '0' })
  }
})

scenario("a DaemonSet's affinity is compared with the nodes", async (t) => {
  const key = 'kubernetes.io/hostname'
  const isReal = { key, operator: 'In', values: ['real', 'other'] }
  const impossible = [
    [isReal, { key, operator: 'NotIn', values: ['real'] }],
    [isReal, { key, operator: 'DoesNotExist' }],
    [{ key: 'gpus', operator: 'Exists' }],
    [{ key: 'gpus', operator: 'Gt', values: ['1'] }],
    [{ key: 'gpus', operator: 'Lt', values: ['1'] }],
  ]
  const manifest =
    daemonSet('nowhere', ...impossible) + daemonSet('somewhere', ...impossible, [isReal])

  const run = await t.deploy(manifest, { mode: 'plan' })

  expect(run.entries.filter(({ level }) => level === 'warning')).toMatchObject([
    { object: { name: 'nowhere' }, message: expect.stringContaining('it matches no node') },
  ])
})
