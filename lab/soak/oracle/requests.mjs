// Decides which failed requests are the fault of a deploy.

/**
 * Returns why a request could not have succeeded, or `undefined`. `commands` are all that the release
 * has run, and `outages` are the periods in which the API server was restarting.
 */
export function excuseFor({ version, status, sentAt }, commands, outages) {
  const command = commands.find((each) => version && each.version?.id === version)
  if (status === 500 && command?.version.flaw && command.strategy === 'rolling') {
    return 'answered by a broken version in a rolling update'
  }
  // kube-proxy may then learn of a stopped pod later than the kubelet does.
  if (status !== 500 && outages.some(({ from, to }) => from <= sentAt && sentAt <= to)) {
    return 'unanswered after a restart of the API server'
  }
  return undefined
}

export function findFailedRequests(failures, commands, outages) {
  const unexcused = failures.filter((failure) => !excuseFor(failure, commands, outages))
  if (unexcused.length === 0) return []
  const answers = new Set(
    unexcused.map(({ status, version, error }) => `${status} ${version ?? error}`),
  )
  const message = `${unexcused.length} requests failed: ${[...answers].join(', ')}`
  return [{ kind: 'failed requests', message }]
}
