import type { Api } from '../cluster/api.js'
import { missingPermission } from '../cluster/problems.js'
import type { Finding } from '../health/core/health.js'
import { containerStatusOf } from '../health/core/status.js'
import type { Evidence } from '../model/problem.js'
import type { Reporter } from '../events/reporter.js'
import { endOf, logsOf } from './evidence.js'
import { PodSecrets } from './secrets.js'

export interface WitnessOptions {
  api: Api
  reporter: Reporter
  podLogs: boolean
}

export type Testimony = Omit<Evidence, 'events'>

const MOST_LOGS = 10

/** Takes down what containers have said, once the Secrets that they might repeat are known. */
export class Witness {
  readonly #options: WitnessOptions
  readonly #secrets: PodSecrets
  #logsFetched = 0

  constructor(options: WitnessOptions) {
    this.#options = options
    this.#secrets = new PodSecrets(options.reporter.redactor)
  }

  /** False if what the finding's pod says cannot be made safe to show. */
  prepare(api: Api, { subject, container }: Finding): Promise<boolean> {
    return container ? this.#secrets.learn(api, subject) : Promise.resolve(true)
  }

  /** For a finding that has been prepared. */
  async testimony(api: Api, finding: Finding): Promise<Testimony> {
    return { ...endOf(finding, this.#options.podLogs), logs: await this.#logs(api, finding) }
  }

  async #logs(api: Api, finding: Finding): Promise<Evidence['logs']> {
    const { reporter, podLogs } = this.#options
    const hasRun = containerStatusOf(finding.subject, finding.container)?.containerID !== undefined
    if (!podLogs || !hasRun || this.#logsFetched++ >= MOST_LOGS) return []
    try {
      const logs = await logsOf(api, finding, reporter.redactor)
      const refusal = logs.length > 0 ? this.#secrets.refusalFor(finding.subject) : undefined
      if (refusal) this.#warn('Secrets that a pod refers to cannot be hidden in its log', refusal)
      return logs
    } catch (error) {
      this.#warn('pod logs cannot be shown', error as Error)
      return []
    }
  }

  #warn(message: string, error: Error): void {
    const { api, reporter } = this.#options
    if (api.signal.aborted) return
    const right = missingPermission(error)
    reporter.warnOnce(
      {
        message: right ? `${message} without the right to ${right}` : message,
        detail: error.message,
      },
      message,
    )
  }
}
