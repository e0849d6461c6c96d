import type { Api } from '../../cluster/api.js'
import { parseMissingPermission } from '../../cluster/problems.js'
import type { Reporter } from '../../events/reporter.js'
import { containerStatusOf } from '../../health/core/status.js'
import type { Evidence } from '../../model/problem.js'
import { type ContainerRef, fetchLogs, lastTerminationOf } from './container-output.js'
import { PodSecrets } from './pod-secrets.js'

export interface PodLogCollectorOptions {
  api: Api
  reporter: Reporter
  /** Whether container logs may be read and shown. */
  podLogs: boolean
}

/** A container's exit code, termination message and logs. */
export type ContainerEvidence = Omit<Evidence, 'events'>

const MAX_LOG_FETCHES = 10

/** Collects the output of failed containers, with the values of their pods' Secrets redacted. */
export class PodLogCollector {
  readonly #options: PodLogCollectorOptions
  readonly #secrets: PodSecrets
  #fetchCount = 0

  constructor(options: PodLogCollectorOptions) {
    this.#options = options
    this.#secrets = new PodSecrets(options.reporter.redactor)
  }

  /**
   * Registers the Secrets of the finding's pod with the redactor. Returns false if that failed, in
   * which case the container's output must not be shown.
   */
  registerSecrets(api: Api, { subject, container }: ContainerRef): Promise<boolean> {
    return container ? this.#secrets.register(api, subject) : Promise.resolve(true)
  }

  /** Collects the evidence of the finding's container. Call `registerSecrets` for the finding first. */
  async collect(api: Api, finding: ContainerRef): Promise<ContainerEvidence> {
    const termination = lastTerminationOf(finding, this.#options.podLogs)
    return { ...termination, logs: await this.#collectLogs(api, finding) }
  }

  async #collectLogs(api: Api, finding: ContainerRef): Promise<Evidence['logs']> {
    const { reporter, podLogs } = this.#options
    const hasRun = containerStatusOf(finding.subject, finding.container)?.containerID !== undefined
    if (!podLogs || !hasRun || this.#fetchCount++ >= MAX_LOG_FETCHES) return []
    try {
      const logs = await fetchLogs(api, finding, reporter.redactor)
      const forbidden = this.#secrets.findForbiddenError(finding.subject)
      if (forbidden && logs.length > 0) {
        this.#warnOnce("a pod's Secrets cannot be redacted from its log", forbidden)
      }
      return logs
    } catch (error) {
      this.#warnOnce('pod logs cannot be shown', error as Error)
      return []
    }
  }

  /** Warns once for each `message`, and names the missing permission if that caused the error. */
  #warnOnce(message: string, error: Error): void {
    const { api, reporter } = this.#options
    if (api.signal.aborted) return
    const permission = parseMissingPermission(error)
    const fullMessage = permission ? `${message} without permission to ${permission}` : message
    reporter.warnOnce({ message: fullMessage, detail: error.message }, message)
  }
}
