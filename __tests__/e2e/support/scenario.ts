import { test } from '@jest/globals'
import { isKubernetesAtLeast } from '../../../lab/kubernetes-version.mjs'
import { hasTool } from './external-tools.js'
import { TestContext } from './test-context.js'

interface ScenarioOptions {
  timeoutSeconds?: number
  /** An optional tool. If it is not on PATH, the scenario is skipped with a notice. */
  needs?: string
  /** The first Kubernetes version that has a feature the scenario uses. Older labs skip it. */
  since?: string
}

/** Declares a concurrent test with its own namespace and workspace. A failure shows every run's log. */
export function scenario(
  name: string,
  body: (t: TestContext) => Promise<void>,
  { timeoutSeconds = 180, needs, since }: ScenarioOptions = {},
): void {
  async function run(): Promise<void> {
    const context = await TestContext.open()
    try {
      await withTimeout(timeoutSeconds, body(context))
    } catch (error) {
      throw withLogs(error as Error, context.logs())
    } finally {
      await context.close()
    }
  }
  const canRun = (!needs || hasTool(needs)) && (!since || isKubernetesAtLeast(since))
  const declare = canRun ? test.concurrent : test.skip
  // Jest's timeout neither cleans up nor shows the logs, so the scenario's timeout must fire first.
  declare(name, run, (timeoutSeconds + 120) * 1000)
}

function withTimeout(seconds: number, work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(
      reject,
      seconds * 1000,
      new Error(`The scenario did not finish within ${seconds} s.`),
    )
    void work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}

function withLogs(error: Error, logs: string[]): Error {
  // The prefix stops this project's own CI runner from executing the workflow commands in a log.
  const quotedLogs = logs.map((log, index) => `\n\nRun ${index + 1}:\n${log.replace(/^/gm, '│ ')}`)
  const message = error.message + quotedLogs.join('')
  const stack = error.stack?.replace(error.message, () => message)
  return Object.assign(new Error(message), { stack })
}
