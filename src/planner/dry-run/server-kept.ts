// A value that has no owner survives every apply. Most such values are plain defaults. These are the
// ones that a new object would not get: the server carries them over, or once derived them from a
// field that has since changed.
import { isDeepStrictEqual } from 'node:util'
import { parseImageReference } from '../../manifests/images/reference.js'
import { findContainerImages } from '../../model/containers.js'
import { dig, digList } from '../../model/json.js'
import { groupKindOf, type KubeObject } from '../../model/object.js'
import {
  type FieldKeys,
  keysInNamedItem,
  keysOfAnnotation,
  keysOfPath,
  valueAt,
} from '../../ownership/field-keys.js'

export interface ServerKeptValue {
  keys: FieldKeys
  /** False if admission could have set the value, as it would on a new object too. */
  isCertain: boolean
}

/** A field, and a test of whether a new object would get this value if its manifest left the field out. */
type DefaultRule = ServerKeptValue & { isDefault: (value: unknown) => boolean }

/** Returns the fields that `body` does not set, and in which `updated` does not have the default. */
export function findServerKeptValues(body: KubeObject, updated: KubeObject): ServerKeptValue[] {
  return rulesFor(body)
    .filter(({ keys, isDefault }) => {
      const value = valueAt(updated, keys)
      return value !== undefined && (valueAt(body, keys) ?? '') === '' && !isDefault(value)
    })
    .map(({ keys, isCertain }) => ({ keys, isCertain }))
}

function rulesFor(body: KubeObject): DefaultRule[] {
  const inSpec = (
    name: string,
    isDefault: DefaultRule['isDefault'],
    isCertain = true,
  ): DefaultRule => ({
    keys: keysOfPath(['spec', name]),
    isDefault,
    isCertain,
  })
  switch (groupKindOf(body)) {
    case 'Service': {
      const isHeadless = [
        dig(body, 'spec', 'clusterIP'),
        ...digList(body, 'spec', 'clusterIPs'),
      ].includes('None')
      // The default policy is another one for a headless Service, or if the manifest names IP families.
      const hasOwnDefault = isHeadless || dig(body, 'spec', 'ipFamilies') !== undefined
      return [
        inSpec('clusterIP', (address) => address !== 'None' || isHeadless),
        inSpec('ipFamilyPolicy', (policy) => policy === 'SingleStack' || hasOwnDefault),
      ]
    }
    case 'NetworkPolicy.networking.k8s.io': {
      const types = digList(body, 'spec', 'egress').length > 0 ? ['Ingress', 'Egress'] : ['Ingress']
      return [inSpec('policyTypes', (value) => isDeepStrictEqual(value, types), false)]
    }
    case 'Deployment.apps':
    case 'StatefulSet.apps':
      // Scaling to zero leaves the field without an owner.
      return [inSpec('replicas', (count) => count !== 0), ...pullPolicyRules(body)]
    case 'DaemonSet.apps':
    case 'CronJob.batch':
      return pullPolicyRules(body)
    case 'HorizontalPodAutoscaler.autoscaling':
      // `autoscaling/v1` shows the fields that only `v2` has as annotations, and an apply can keep them.
      return ['metrics', 'behavior'].map((name) => ({
        keys: keysOfAnnotation(`autoscaling.alpha.kubernetes.io/${name}`),
        isDefault: () => false,
        isCertain: true,
      }))
    default:
      return []
  }
}

function pullPolicyRules(body: KubeObject): DefaultRule[] {
  return findContainerImages(body).map(({ path, container, image }) => {
    const { tag, digest } = parseImageReference(image)
    const isLatest = tag === 'latest' || (tag === undefined && digest === undefined)
    return {
      keys: keysInNamedItem(path.slice(0, -2), container, 'imagePullPolicy'),
      isDefault: (policy) => policy === (isLatest ? 'Always' : 'IfNotPresent'),
      isCertain: false,
    }
  })
}
