// The action's post step, which runs after a cancelled or failed job. See github/cancel-socket.ts.
import { CANCEL_SOCKET_STATE, cancelStep } from './github/cancel-socket.js'

// A cancelled step ends within 5 s.
const MAX_WAIT_MS = 6000

const path = process.env[`STATE_${CANCEL_SOCKET_STATE}`]
if (path && (await cancelStep(path, AbortSignal.timeout(MAX_WAIT_MS)))) {
  console.log('kube-rollout was still running in the container, and has been cancelled.')
}
