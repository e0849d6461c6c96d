import type { ConfigReference, Symptom } from '../core/health.js'

/** The kubelet's words for a Secret, a ConfigMap or a key that is not there, in env or a volume. */
export function missingConfig(words: string): Symptom | undefined {
  const whole = /\b(secret|configmap)s? "([^"]+)" not found/.exec(words)
  if (whole?.[1] && whole[2]) return fault(words, { kind: kindOf(whole[1]), name: whole[2] })

  const key = /couldn't find key (\S+) in (Secret|ConfigMap) [^/]+\/(\S+)/.exec(words)
  if (key?.[2] && key[3]) return fault(words, { kind: kindOf(key[2]), name: key[3], key: key[1] })
  return undefined
}

/** A volume's missing key is reported without the name of its Secret or ConfigMap. */
export function missingVolumeKey(
  words: string,
  nameOf: (volume: string, kind: ConfigReference['kind']) => string | undefined,
): Symptom | undefined {
  const [, volume, type, key] =
    /volume "([^"]+)".*non-existent (secret|config) key: (\S+)/.exec(words) ?? []
  if (!volume || !type) return undefined
  const kind = kindOf(type)
  return fault(words, { kind, name: nameOf(volume, kind) ?? volume, key })
}

function kindOf(word: string): ConfigReference['kind'] {
  return word.toLowerCase() === 'secret' ? 'Secret' : 'ConfigMap'
}

function fault(detail: string, missing: ConfigReference): Symptom {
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
