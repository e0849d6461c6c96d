// Builds the objects that a canary or blue-green deploy creates.
import { createHash } from 'node:crypto'
import type { ResourceRef } from '../cluster/api.js'
import { SERVICES } from '../cluster/resource.js'
import { ANNOTATION_PREFIX } from '../manifests/directives.js'
import { isGeneratedAnnotation } from '../model/annotations.js'
import { CANDIDATE_ID_LABEL, CANDIDATE_LABEL, NO_TRAFFIC_GATE } from '../model/candidate.js'
import { digList, digMap, digNumber, digString } from '../model/json.js'
import type { Deployment, PodSpec, Service } from '../model/kinds.js'
import type { KubeObject, ObjectMeta } from '../model/object.js'
import { type CandidateSet, DRAIN_SECONDS } from '../plan/candidate.js'
import { type Change, type ResolvedObject, resolvedObject } from '../plan/plan.js'
import { type CopyNames, readingCopies } from '../planner/config/copies.js'
import { objectAfter } from './selection.js'

export type Naming = Pick<CandidateSet, 'id' | 'strategy'>

/** The limit for a Service's name and for a label's value. */
const MAX_NAME_LENGTH = 63
const DEFAULT_GRACE_SECONDS = 30

/** For example, `web-canary-3f9a1c07`. */
export function candidateNameOf(name: string, { id, strategy }: Naming): string {
  const suffix = `-${strategy === 'canary' ? 'canary' : 'green'}-${id}`
  if (name.length + suffix.length <= MAX_NAME_LENGTH) return name + suffix
  // Long names often differ only at their end, which is cut off.
  const ending = `-${createHash('sha256').update(name).digest('hex').slice(0, 6)}${suffix}`
  return name.slice(0, MAX_NAME_LENGTH - ending.length).replace(/[.-]+$/, '') + ending
}

/** The candidate Deployment, with no replicas yet. */
export function candidateDeploymentOf(
  update: Change,
  naming: Naming,
  { copies, drains }: { copies: CopyNames; drains: boolean },
): ResolvedObject {
  const source = readingCopies(objectAfter(update), copies) as Deployment
  const metadata = metadataFrom(source, naming)
  const { template, minReadySeconds } = source.spec ?? {}
  const matchLabels = { [CANDIDATE_LABEL]: metadata.name }
  const spec = {
    replicas: 0,
    minReadySeconds,
    // The server's default would count as the manifest's own, and override `progress-deadline`.
    progressDeadlineSeconds: digNumber(update.desired, 'spec', 'progressDeadlineSeconds'),
    selector: { matchLabels },
    // Adding or removing the readiness gate must replace all pods at once.
    strategy: { rollingUpdate: { maxSurge: '100%', maxUnavailable: '100%' } },
    template: {
      metadata: {
        ...template?.metadata,
        labels: { ...template?.metadata?.labels, ...matchLabels },
      },
      spec: drains && template?.spec ? withDrainDelay(template.spec) : template?.spec,
    },
  }
  return derivedFrom(update, { apiVersion: source.apiVersion, kind: source.kind, metadata, spec })
}

export function configCopyOf(config: Change, naming: Naming): ResolvedObject {
  const source = objectAfter(config)
  const { apiVersion, kind, type, data, binaryData } = source
  // Labels and annotations are left out, because controllers that load or replicate config act on them.
  const { name, namespace } = metadataFrom(source, naming)
  const metadata = { name, namespace, labels: { [CANDIDATE_ID_LABEL]: naming.id } }
  return derivedFrom(config, { apiVersion, kind, metadata, type, data, binaryData })
}

/** A Service that is like `service`, but selects only the candidate, and is reachable only in the cluster. */
export function backendServiceOf(
  service: Service,
  candidate: ResolvedObject,
  naming: Naming,
): ResolvedObject {
  const { annotations = {}, ...metadata } = metadataFrom(service, naming)
  // Prometheus must find the candidate. Other annotations could publish a DNS name, for example.
  const kept = Object.entries(annotations).filter(([key]) => key.startsWith('prometheus.io/'))
  const object = {
    apiVersion: service.apiVersion,
    kind: service.kind,
    metadata: { ...metadata, annotations: Object.fromEntries(kept) },
    spec: {
      selector: { [CANDIDATE_LABEL]: candidate.ref.name },
      ports: service.spec?.ports?.map(({ nodePort, ...port }) => port),
    },
  }
  const ref = { resource: SERVICES, namespace: candidate.ref.namespace, name: metadata.name }
  return resolvedObject(ref, { object, directives: candidate.manifest.directives })
}

/** A merge patch that scales a candidate, and puts its pods behind the readiness gate or in front of it. */
export function scalePatchOf(candidate: KubeObject, replicas: number, isGated: boolean): object {
  const others = digList(candidate, 'spec', 'template', 'spec', 'readinessGates').filter(
    (gate) => digString(gate, 'conditionType') !== NO_TRAFFIC_GATE,
  )
  const gates = isGated ? [...others, { conditionType: NO_TRAFFIC_GATE }] : others
  return {
    spec: { replicas, template: { spec: { readinessGates: gates.length > 0 ? gates : null } } },
  }
}

export function podLabelsOf(deployment: KubeObject): Record<string, unknown> {
  return digMap(deployment, 'spec', 'template', 'metadata', 'labels')
}

/**
 * A terminating pod leaves its Services at once, but proxies take seconds to notice. With this delay
 * it answers until they have, however it is deleted: by a cancelled run, or when it expires.
 */
function withDrainDelay(spec: PodSpec): PodSpec {
  const preStop = { sleep: { seconds: DRAIN_SECONDS } }
  const graceSeconds = spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS
  return {
    ...spec,
    terminationGracePeriodSeconds: graceSeconds + DRAIN_SECONDS,
    containers: spec.containers.map((container) => ({
      ...container,
      lifecycle: { preStop, ...container.lifecycle },
    })),
  }
}

/** Admission policies often require labels and annotations, so the original's are kept. */
function metadataFrom({ metadata }: KubeObject, naming: Naming): ObjectMeta {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !isGeneratedAnnotation(key) && !key.startsWith(ANNOTATION_PREFIX),
  )
  return {
    name: candidateNameOf(metadata.name, naming),
    namespace: metadata.namespace,
    labels: { ...metadata.labels, [CANDIDATE_ID_LABEL]: naming.id },
    annotations: Object.fromEntries(annotations),
  }
}

/** It keeps the original's source, so that its problems are shown on the original's lines. */
function derivedFrom({ ref, manifest }: ResolvedObject, object: KubeObject): ResolvedObject {
  const derivedRef: ResourceRef = { ...ref, name: object.metadata.name }
  const directives = { ...manifest.directives, wait: true }
  return resolvedObject(derivedRef, { ...manifest, object, directives })
}
