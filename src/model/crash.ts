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
