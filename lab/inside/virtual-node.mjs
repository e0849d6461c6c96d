// A fake node that marks its pods ready immediately, without running containers. It allows far more
// pods than a small machine could really run. A pod opts in with `nodeName: virtual`.
import { globalAgent } from 'node:https'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { callApi, openRequest } from '../lab.mjs'

const WATCH_PODS_PATH = '/api/v1/pods?watch=1&fieldSelector=spec.nodeName%3Dvirtual'

export async function runVirtualNode(lab) {
  // Requests above this limit wait in a queue instead of each opening a new connection.
  globalAgent.maxSockets = 16
  // Requests fail while the API server restarts. They need no retry, because the next watch begins
  // with an event for every existing pod.
  const send = (...request) => callApi(lab, ...request).catch(console.error)

  function sendHeartbeat() {
    const ready = { type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }
    return send('PATCH', '/api/v1/nodes/virtual/status', { status: { conditions: [ready] } })
  }

  function reconcilePod({ metadata, spec, status }) {
    const path = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`
    if (metadata.deletionTimestamp) send('DELETE', path, { gracePeriodSeconds: 0 })
    else if (status.phase === 'Pending') {
      send('PATCH', `${path}/status`, { status: runningPodStatus(spec) })
    }
  }

  async function watchPods() {
    for await (const line of createInterface(await openRequest(lab, 'GET', WATCH_PODS_PATH))) {
      const { type, object } = JSON.parse(line)
      if (type === 'ADDED' || type === 'MODIFIED') reconcilePod(object)
    }
  }

  await callApi(lab, 'POST', '/api/v1/nodes', {
    metadata: { name: 'virtual' },
    spec: { taints: [{ key: 'lab.test/virtual', effect: 'NoSchedule' }] },
  })
  await sendHeartbeat()
  setInterval(sendHeartbeat, 10_000)
  for (;;) {
    await watchPods().catch(console.error)
    await sleep(200)
  }
}

function runningPodStatus({ containers }) {
  const now = new Date().toISOString()
  const conditions = ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready']
  return {
    phase: 'Running',
    startTime: now,
    conditions: conditions.map((type) => ({ type, status: 'True', lastTransitionTime: now })),
    containerStatuses: containers.map(({ name, image }) => ({
      name,
      image,
      imageID: image,
      ready: true,
      started: true,
      restartCount: 0,
      state: { running: { startedAt: now } },
    })),
  }
}
