import type { ConfigReference, Symptom } from '../core/health.js'

/**
 * Recognizes the kubelet's error for a missing Secret, ConfigMap or key that an environment
 * variable or a volume refers to.
 */
export function diagnoseMissingConfig(error: string): Symptom | undefined {
  const objectMatch = /\b(secret|configmap)s? "([^"]+)" not found/.exec(error)
  if (objectMatch?.[1] && objectMatch[2]) {
    return describeMissingConfig(error, {
      kind: parseConfigKind(objectMatch[1]),
      name: objectMatch[2],
    })
  }

  const [, key, kind, name] =
    /couldn't find key (\S+) in (Secret|ConfigMap) [^/]+\/(\S+)/.exec(error) ?? []
  if (!kind || !name) return undefined
  return describeMissingConfig(error, { kind: parseConfigKind(kind), name, key })
}

/**
 * Recognizes the kubelet's error for a missing key in a volume. That error names only the volume,
 * so `findSourceName` has to look up the Secret or ConfigMap.
 */
export function diagnoseMissingVolumeKey(
  error: string,
  findSourceName: (volume: string, kind: ConfigReference['kind']) => string | undefined,
): Symptom | undefined {
  const [, volume, type, key] =
    /volume "([^"]+)".*non-existent (secret|config) key: (\S+)/.exec(error) ?? []
  if (!volume || !type) return undefined
  const kind = parseConfigKind(type)
  return describeMissingConfig(error, { kind, name: findSourceName(volume, kind) ?? volume, key })
}

function parseConfigKind(word: string): ConfigReference['kind'] {
  return word.toLowerCase() === 'secret' ? 'Secret' : 'ConfigMap'
}

function describeMissingConfig(detail: string, missing: ConfigReference): Symptom {
  const { kind, name, key } = missing
  return {
    severity: 'recoverable',
    reason: 'ContainerConfigError',
    message: key ? `${kind} ${name} has no key ${key}` : `${kind} ${name} is missing`,
    detail,
    next: key
      ? `add the key to the ${kind}, or correct the reference to it.`
      : `create the ${kind} in this namespace, add it to the manifests, or correct its name.`,
    missing,
  }
}
