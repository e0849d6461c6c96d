// Builds the planned changes of a small app.
import type { Change } from '../../src/plan/plan.js'
import { changeOf, directives, liveObject } from '../support/objects.js'

interface ObjectOptions {
  annotations?: Record<string, string>
  [field: string]: unknown
}

export function object(kindAndName: string, { annotations = {}, ...fields }: ObjectOptions = {}) {
  const metadata = { namespace: 'shop', ...directives(annotations).metadata }
  return liveObject(kindAndName, { metadata, ...fields })
}

export interface WorkloadOptions {
  image?: string
  /** The ConfigMaps that its container reads. */
  reads?: string[]
  labels?: Record<string, string>
  annotations?: Record<string, string>
  pod?: object
  spec?: object
  available?: number
}

export function workload(kindAndName: string, options: WorkloadOptions = {}) {
  const {
    image = 'app:1',
    reads = [],
    labels = { app: 'web' },
    annotations,
    available = 3,
  } = options
  const envFrom = reads.map((name) => ({ configMapRef: { name } }))
  const pod = { containers: [{ name: 'app', image, envFrom }], ...options.pod }
  return object(kindAndName, {
    annotations,
    spec: { replicas: 3, template: { metadata: { labels }, spec: pod }, ...options.spec },
    status: { availableReplicas: available },
  })
}

type Live = ReturnType<typeof object>

export const created = (after: Live): Change => changeOf(after, { action: 'Created' })
export const updated = (before: Live, after = before): Change => changeOf(after, { before })
export const unchanged = (before: Live): Change => changeOf(before, { before, action: 'Unchanged' })

/** A workload whose image changes. */
export const newVersion = (kindAndName: string, options: WorkloadOptions = {}): Change =>
  updated(workload(kindAndName, options), workload(kindAndName, { ...options, image: 'app:2' }))

export const newConfig = (name: string, annotations?: Record<string, string>): Change =>
  updated(
    object(`ConfigMap/${name}`, { annotations, data: { colour: 'blue', size: 'small' } }),
    object(`ConfigMap/${name}`, { annotations, data: { colour: 'green', size: 'small' } }),
  )

export const service = (spec: object = {}, name = 'web') =>
  object(`Service/${name}`, { spec: { selector: { app: 'web' }, ports: [{ port: 80 }], ...spec } })

export const route = (...rules: object[][]) =>
  object('HTTPRoute/web', {
    apiVersion: 'gateway.networking.k8s.io/v1',
    spec: { rules: rules.map((backendRefs) => ({ backendRefs })) },
  })

export const namesOf = (changes: readonly Change[]): string[] => changes.map(({ ref }) => ref.name)
