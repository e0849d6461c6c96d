// Pods that fail: the reported cause, and the manifest line that the annotation points at.
import { expect } from '@jest/globals'
import {
  annotatedLine,
  configMap,
  daemonSet,
  deployment,
  errorsByName,
  job,
  NEVER_READY,
  ON_VIRTUAL_NODE,
  pod,
  READY,
  scenario,
  shell,
  statefulSet,
  statesOf,
  warningsOf,
} from './support/index.js'

const SHORT_GRACE = { 'failure-grace': '1s' }
const ONE_CRASH_LIMIT = { 'kube-rollout/max-crashes': '1' }

scenario('a missing image fails immediately, with one error on the image line', async (t) => {
  const manifest = deployment({ spec: 'replicas: 2', image: 'lab.test/app:missing' })

  const run = await t.deploy(manifest, { 'failure-grace': '1h' })

  expect(run.outputs).toMatchObject({
    phase: 'Failed',
    'failure-reason': 'ImagePullFailed',
    'error-count': '1',
  })
  expect(errorsByName(run).web).toMatchObject({
    message: 'image not found',
    detail: expect.stringMatching(/^lab.test\/app:missing: not found \([12] of 2 new pods\)/),
    chain: [
      'Deployment/web',
      expect.stringMatching(/^ReplicaSet\/web-/),
      expect.stringMatching(/^Pod\/web-/),
      'container app',
    ],
  })
  expect(annotatedLine(run, manifest, 'web')).toBe('image: lab.test/app:missing')
})

scenario(
  'pods that can never start fail immediately, and other objects are still watched',
  async (t) => {
    const manifest =
      statefulSet({ name: 'malformed', image: 'lab.test/App:$TAG' }) +
      job({ name: 'no-command', container: 'command: [/nope]' }) +
      pod({ name: 'exits', pod: 'restartPolicy: Never', container: shell('exit 7') }) +
      deployment({ ...ON_VIRTUAL_NODE, spec: 'minReadySeconds: 3' })

    const run = await t.deploy(manifest, { 'failure-grace': '1h' })

    expect(run.outputs).toMatchObject({ phase: 'PartiallyFailed', 'error-count': '3' })
    expect(statesOf(run).web).toBe('Ready')
    expect(errorsByName(run)).toMatchObject({
      malformed: { reason: 'ImagePullFailed', message: 'image name is malformed' },
      'no-command': { reason: 'ContainerCannotStart', detail: expect.stringContaining('/nope') },
      exits: { reason: 'ResourceFailed', evidence: { exitCode: 7 } },
    })
    expect(annotatedLine(run, manifest, 'no-command')).toBe('command: [/nope]')
  },
)

scenario(
  'missing config and a denied pull fail after failure-grace, on the referring line',
  async (t) => {
    const volume = (source: string) => ({
      pod: `volumes:\n  - name: config\n    ${source}`,
      container: `${READY}\nvolumeMounts: [{name: config, mountPath: /config}]`,
    })
    const manifest =
      configMap({ a: 'b' }) +
      deployment({ name: 'env', container: `${READY}\nenvFrom: [{secretRef: {name: keys}}]` }) +
      deployment({ name: 'mount', ...volume('secret: {secretName: certs}') }) +
      deployment({
        name: 'key',
        ...volume('configMap: {name: settings, items: [{key: c, path: c}]}'),
      }) +
      deployment({ name: 'private', image: 'lab.test/app:denied' })

    const run = await t.deploy(manifest, SHORT_GRACE)

    const reason = 'ContainerConfigError'
    expect(errorsByName(run)).toMatchObject({
      env: { reason, message: 'Secret keys is missing' },
      mount: { reason, message: 'Secret certs is missing' },
      key: { reason, message: 'ConfigMap settings has no key c' },
      private: { reason: 'ImagePullFailed', message: 'image pull was denied' },
    })
    expect(annotatedLine(run, manifest, 'env')).toMatch(/^envFrom/)
    expect(annotatedLine(run, manifest, 'mount')).toMatch(/^secret:/)
    expect(annotatedLine(run, manifest, 'key')).toMatch(/^configMap:/)
    expect(errorsByName(run).mount.evidence?.events).toContainEqual(
      expect.objectContaining({ reason: 'FailedMount' }),
    )
  },
)

scenario(
  'rejected pod creation fails every kind of workload, although no pod exists',
  async (t) => {
    await t.kubectl(`label namespace ${t.namespace} pod-security.kubernetes.io/enforce=baseline`)
    const violatesPolicy = { pod: 'hostPID: true' }
    const manifest =
      deployment(violatesPolicy) +
      statefulSet({ name: 'db', ...violatesPolicy }) +
      daemonSet({ name: 'agent', ...violatesPolicy }) +
      job({ pod: 'serviceAccountName: nobody' })

    const run = await t.deploy(manifest, SHORT_GRACE)

    const reason = 'PodCreationFailed'
    const violation = { reason, detail: expect.stringContaining('violates PodSecurity') }
    expect(errorsByName(run)).toMatchObject({
      web: violation,
      db: violation,
      agent: violation,
      migrate: { reason, next: 'create the ServiceAccount, or correct its name.' },
    })
    expect(annotatedLine(run, manifest, 'db')).toBe('hostPID: true')
    expect(annotatedLine(run, manifest, 'migrate')).toBe('serviceAccountName: nobody')
  },
)

scenario(
  'a container without a probe that becomes ready and then crashes is a crash loop',
  async (t) => {
    const container = shell('sleep 1; echo bad-$((40+2))-config; exit 3')
    const manifest = deployment({ container, annotations: { 'kube-rollout/max-crashes': '2' } })

    const run = await t.deploy(manifest, { ...SHORT_GRACE, settle: '20s' })

    expect(run.outputs).toMatchObject({ phase: 'Failed', 'failure-reason': 'CrashLoop' })
    expect(warningsOf(run)).toContain('container app crashes')
    expect(errorsByName(run).web.detail).toMatch(/^exit code 3, \d times/)
    expect(run.summary).toContain('bad-42-config')
    expect(annotatedLine(run, manifest, 'web')).toMatch(/^command:/)
  },
)

scenario(
  'a crashing init container and a crashing sidecar do not wait for each other',
  async (t) => {
    const withInitContainer = (extraYaml = '') =>
      `initContainers:\n  - name: prepare\n    image: lab.test/app:1\n    ${shell('exit 4')}\n    ${extraYaml}`
    const manifest =
      deployment({
        name: 'init',
        annotations: ONE_CRASH_LIMIT,
        pod: withInitContainer(),
        container: NEVER_READY,
      }) +
      deployment({
        name: 'side',
        annotations: ONE_CRASH_LIMIT,
        pod: withInitContainer('restartPolicy: Always'),
        container: NEVER_READY,
      })

    const run = await t.deploy(manifest, SHORT_GRACE)

    const crash = { reason: 'CrashLoop', message: 'container prepare crashes' }
    expect(errorsByName(run)).toMatchObject({ init: crash, side: crash })
    expect(annotatedLine(run, manifest, 'init')).toContain('exit 4')
  },
)

scenario(
  'an OOM kill is reported on the memory limit, and a liveness kill on the probe',
  async (t) => {
    const exceedsMemory = `${shell('sleep 1; exec tail /dev/zero')}\nresources:\n  limits:\n    memory: 24Mi`
    const failingLivenessProbe =
      'livenessProbe: {tcpSocket: {port: 81}, periodSeconds: 1, failureThreshold: 1}'
    const manifest =
      deployment({
        name: 'oom',
        annotations: ONE_CRASH_LIMIT,
        container: `${exceedsMemory}\n${NEVER_READY}`,
      }) +
      deployment({
        name: 'liveness',
        annotations: ONE_CRASH_LIMIT,
        container: `${failingLivenessProbe}\n${NEVER_READY}`,
      })

    const run = await t.deploy(manifest, SHORT_GRACE)

    expect(errorsByName(run)).toMatchObject({
      oom: { reason: 'OOMKilled', detail: expect.stringContaining('its limit of 24Mi') },
      liveness: { reason: 'CrashLoop', message: 'container app is killed by its liveness probe' },
    })
    expect(annotatedLine(run, manifest, 'oom')).toBe('memory: 24Mi')
    expect(annotatedLine(run, manifest, 'liveness')).toBe(failingLivenessProbe)
  },
)
