/**
 * Resolves with the first error that nothing caught, so that a front end can still report it. An
 * empty event loop also counts as a crash, because Node would otherwise exit without a report.
 */
export function listenForCrash(nodeProcess: NodeJS.Process): Promise<unknown> {
  return new Promise((resolve) => {
    nodeProcess.on('uncaughtException', resolve)
    nodeProcess.on('unhandledRejection', resolve)
    nodeProcess.on('beforeExit', () =>
      resolve(new Error('The run is waiting for an event that can no longer occur.')),
    )
  })
}

/** Waits for `work`, but rejects with the error as soon as `crash` resolves. The work is not cancelled. */
export function unlessCrashed<T>(crash: Promise<unknown>, work: Promise<T>): Promise<T> {
  return Promise.race([
    work,
    crash.then((error) => {
      throw error
    }),
  ])
}

/**
 * Describes an error in the reporting code itself, by its type and stack frames. Its message is left
 * out, because that may quote a Secret and the redactor may be what failed.
 */
export function describeReportingError(error: unknown): string {
  const summary = 'kube-rollout could not report its result. Please report this as a bug.'
  if (!(error instanceof Error)) return summary
  const { name, message, stack = '' } = error
  // A stack starts with the message, and a line of the message can look like a frame.
  const [, frames = ''] = stack.split(`: ${message}\n`)
  return [summary, name, ...(frames.match(/^ {4}at .*/gm) ?? [])].join('\n')
}
