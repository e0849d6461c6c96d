// Builds small manifests, which tests join with `+`. They are text rather than objects so that tests
// can check the line numbers in GitHub annotations.

export interface PodOptions {
  name?: string
  annotations?: Record<string, string>
  /** Every name resolves to BusyBox. The tags `missing*`, `denied*` and `flaky*` fail to pull. */
  image?: string
  /** More YAML for the container, `READY` by default. */
  container?: string
  /** More YAML for the pod's spec. */
  pod?: string
}

export interface WorkloadOptions extends PodOptions {
  /** More YAML for the workload's spec. */
  spec?: string
}

export interface PolicyRule {
  apiGroups: string[]
  resources: string[]
  verbs: string[]
  resourceNames?: string[]
}

/** A script that runs until its pod is stopped. */
export const RUN_FOREVER = 'trap exit TERM; sleep 100000 & wait'
/**
 * A readiness probe that always passes. Its period is long because each probe starts runc. The kubelet
 * runs the first probe immediately, so the pod is not delayed.
 */
export const READY = readyWhen('true', 10)
export const NEVER_READY = 'readinessProbe: {tcpSocket: {port: 81}, periodSeconds: 1}'

/** A container's `command`, which runs `script` in a shell. */
export function shell(script: string): string {
  return `command: [sh, -c, ${JSON.stringify(script)}]`
}

/** A readiness probe that passes when `script` succeeds. */
export function readyWhen(script: string, periodSeconds = 1): string {
  return `readinessProbe: {exec: {${shell(script)}}, periodSeconds: ${periodSeconds}, timeoutSeconds: 5}`
}

/** The 1-based number of the last line that matches `pattern`. */
export function lineOf(manifest: string, pattern: RegExp): number {
  const index = manifest.split('\n').findLastIndex((line) => pattern.test(line))
  if (index < 0) throw new Error(`No line matches ${pattern}.`)
  return index + 1
}

export function workload(kind: string, options: WorkloadOptions = {}): string {
  const { name = 'web', spec = '' } = options
  return `${header('apps/v1', kind, name, options.annotations)}spec:
${indent(spec, 2)}  selector: {matchLabels: {app: ${name}}}
  template:
    metadata: {labels: {app: ${name}}}
    spec:
${indent(podSpec(options), 6)}`
}

export function deployment(options?: WorkloadOptions): string {
  return workload('Deployment', options)
}

export function daemonSet(options?: WorkloadOptions): string {
  return workload('DaemonSet', options)
}

export function statefulSet(options: WorkloadOptions = {}): string {
  return workload('StatefulSet', { ...options, spec: `serviceName: web\n${options.spec ?? ''}` })
}

export function pod(options: PodOptions = {}): string {
  const { name = 'web', annotations } = options
  return `${header('v1', 'Pod', name, annotations)}spec:\n${indent(podSpec(options), 2)}`
}

/** A Job, which by default succeeds immediately. */
export function job(options: WorkloadOptions = {}): string {
  const { name = 'migrate', spec = '' } = options
  return `${header('batch/v1', 'Job', name, options.annotations)}spec:
${indent(spec, 2)}  template:
    spec:
      restartPolicy: Never
${indent(podSpec({ container: shell('true'), ...options }), 6)}`
}

export function configMap(data: Record<string, string>, name = 'settings'): string {
  return `${header('v1', 'ConfigMap', name)}data: ${JSON.stringify(data)}\n`
}

export function secret(data: Record<string, string>, name = 'keys'): string {
  return `${header('v1', 'Secret', name)}stringData: ${JSON.stringify(data)}\n`
}

/** Any object as a one-line YAML document. */
export function jsonDocument(value: object): string {
  return `---\n${JSON.stringify(value)}\n`
}

/** A Role, and its binding to `subject`. */
export function role(
  name: string,
  rules: PolicyRule[],
  subject: { kind: string; name: string },
): string {
  const apiGroup = 'rbac.authorization.k8s.io'
  const common = { apiVersion: `${apiGroup}/v1`, metadata: { name } }
  const roleRef = { apiGroup, kind: 'Role', name }
  return (
    jsonDocument({ ...common, kind: 'Role', rules }) +
    jsonDocument({ ...common, kind: 'RoleBinding', roleRef, subjects: [subject] })
  )
}

/** A CRD. CRDs are cluster-scoped, so include the scenario's namespace in `group` to avoid clashes. */
export function crd(group: string, kind: string): string {
  const plural = `${kind.toLowerCase()}s`
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }
  const version = { name: 'v1', served: true, storage: true, subresources: { status: {} } }
  return jsonDocument({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ ...version, schema: { openAPIV3Schema } }],
    },
  })
}

function header(apiVersion: string, kind: string, name: string, annotations?: object): string {
  const annotated = annotations ? `  annotations: ${JSON.stringify(annotations)}\n` : ''
  return `---\napiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n${annotated}`
}

function podSpec({ image = 'lab.test/app:1', container = READY, pod = '' }: PodOptions): string {
  return `terminationGracePeriodSeconds: 1
${pod}
containers:
  - name: app
    image: ${image}
${indent(container, 4)}`
}

function indent(text: string, spaces: number): string {
  const lines = text.split('\n').filter(Boolean)
  return lines.map((line) => `${' '.repeat(spaces)}${line}\n`).join('')
}
