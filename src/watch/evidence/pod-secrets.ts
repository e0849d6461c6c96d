import type { Api, ResourceRef } from '../../cluster/api.js'
import { hasCode } from '../../cluster/api-error.js'
import { SECRETS } from '../../cluster/resource.js'
import { findConfigReferences } from '../../health/core/config-references.js'
import type { Pod } from '../../model/kinds.js'
import type { Redactor } from '../../redact/redactor.js'
import { registerSecret } from '../../redact/register-secret.js'

/** Reads the Secrets that pods use, so that their values can be redacted from the pods' output. */
export class PodSecrets {
  readonly #redactor: Redactor
  readonly #pendingReads = new Map<string, Promise<boolean>>()
  readonly #forbiddenErrors = new Map<string, Error>()

  constructor(redactor: Redactor) {
    this.#redactor = redactor
  }

  /**
   * Registers the pod's Secrets with the redactor, and returns whether its output may be shown. It may
   * not if a read failed, unless the read was forbidden: then the log is shown with a warning.
   */
  async register(api: Api, pod: Pod): Promise<boolean> {
    const results = await Promise.all(secretsOf(pod).map((ref) => this.#registerOne(api, ref)))
    return results.every(Boolean)
  }

  /** Returns the API server's error if reading one of the pod's Secrets was forbidden. */
  findForbiddenError(pod: Pod): Error | undefined {
    return secretsOf(pod)
      .map((ref) => this.#forbiddenErrors.get(keyOf(ref)))
      .find(Boolean)
  }

  #registerOne(api: Api, ref: ResourceRef): Promise<boolean> {
    const key = keyOf(ref)
    const read = async (): Promise<boolean> => {
      try {
        registerSecret(this.#redactor, await api.get(ref))
        return true
      } catch (error) {
        if (!hasCode(error, 403)) return false
        this.#forbiddenErrors.set(key, error)
        return true
      } finally {
        // Concurrent callers share a read, but its result is not memoized, because the Secret may be
        // created or changed before the next failure.
        this.#pendingReads.delete(key)
      }
    }
    const pending = this.#pendingReads.get(key) ?? read()
    this.#pendingReads.set(key, pending)
    return pending
  }
}

function secretsOf({ metadata: { namespace = '' }, spec }: Pod): ResourceRef[] {
  return findConfigReferences(spec)
    .filter(({ kind }) => kind === 'Secret')
    .map(({ name }) => ({ resource: SECRETS, namespace, name }))
}

function keyOf({ namespace, name }: ResourceRef): string {
  return `${namespace}/${name}`
}
