import type { Api } from '../../cluster/api.js'
import type { PodLogCollector } from '../../watch/evidence/pod-log-collector.js'
import { type Sample, UnreachableError } from '../core/sample.js'
import { sampleHttp } from '../kinds/http.js'
import { samplePrometheus } from '../kinds/prometheus.js'
import { usesNewPods } from '../kinds/prometheus-query.js'
import { sampleRun } from '../kinds/run.js'
import type { Backend } from '../targets/backends.js'
import { newPodsOf } from '../targets/new-pods.js'
import type { SampleContext } from '../targets/request.js'
import type { ResolvedCheck } from '../targets/target.js'
import { containerRefOf } from './failure.js'

export interface SamplerOptions extends Required<SampleContext> {
  logs: PodLogCollector
  namespace: string
  stablePods: readonly string[]
}

/** Takes samples of any kind of check, for one step. */
export class Sampler {
  readonly #options: SamplerOptions
  /** A pod that has been replaced stays in `$pods`, so that its errors still count. */
  readonly #podNames = new Set<string>()
  readonly #podsWithKnownSecrets = new Set<string>()

  constructor(options: SamplerOptions) {
    this.#options = options
  }

  take(check: ResolvedCheck, turn: number, signal: AbortSignal): Promise<Sample> {
    const { api, namespace, reporter, rollouts, stablePods } = this.#options
    const context = { ...this.#options, api: api.withSignal(signal) }
    switch (check.kind) {
      case 'http':
        return sampleHttp(context, check, turn)
      case 'prometheus': {
        for (const { metadata } of newPodsOf(rollouts())) this.#podNames.add(metadata.name)
        // The query would find no errors, which `or vector(0)` or `no-data` would turn into a pass.
        if (this.#podNames.size === 0 && usesNewPods(check)) {
          return Promise.resolve({ outcome: 'unknown', summary: 'there is no new pod for $pods' })
        }
        const variables = { namespace, pods: [...this.#podNames], stablePods }
        return samplePrometheus(context, check, { turn, variables })
      }
      case 'run':
        return sampleRun(context, check, {
          beforeConnecting: (backend) => this.#registerSecrets(context.api, backend),
          onLine: (message) =>
            reporter.emit({ type: 'output', source: check.name, note: { message } }),
        })
    }
  }

  async #registerSecrets(api: Api, backend: Backend): Promise<void> {
    const ref = containerRefOf(backend)
    const { uid } = backend.pod.metadata
    if (!ref || this.#podsWithKnownSecrets.has(uid)) return
    if (!(await this.#options.logs.registerSecrets(api, ref))) {
      throw new UnreachableError("the pod's Secrets could not be read in order to redact them")
    }
    this.#podsWithKnownSecrets.add(uid)
  }
}
