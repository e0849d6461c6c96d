// In a `container:` job, the runner's signals stop at `docker exec`, so a cancelled step keeps
// running until the container is removed. The action's post step runs in the same container before
// that, and cancels the step by connecting to its socket. A process id could have been reused by then.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import type { Host } from '../model/host.js'
import { type Random, randomHex } from '../model/random.js'

/** The runner passes a step's saved state to its post step, in the variable `STATE_` + this name. */
export const CANCEL_SOCKET_STATE = 'cancelSocket'

// Linux and macOS silently cut off a longer path.
const MAX_SOCKET_PATH_BYTES = 100

/** Calls `cancel` when the post step connects. Returns the socket's path, if there can be one. */
export function listenForCancel(
  { RUNNER_TEMP: folder }: Host['env'],
  random: Random,
  cancel: () => void,
): string | undefined {
  const path = folder && join(folder, `kube-rollout-${randomHex(random, 8)}.sock`)
  if (!path || Buffer.byteLength(path) > MAX_SOCKET_PATH_BYTES) return undefined
  const ignore = (): undefined => undefined
  createServer((socket) => {
    // The connection stays open until this process ends, which is what the post step waits for.
    socket.on('error', ignore).unref()
    cancel()
  })
    .on('error', ignore)
    .listen(path)
    .unref()
  return path
}

/** Cancels the step, and waits until it has ended or `signal` aborts. Returns false if it had ended already. */
export async function cancelStep(path: string, signal: AbortSignal): Promise<boolean> {
  const socket = connect({ path, signal }).resume()
  const wasRunning = await once(socket, 'connect').then(
    () => true,
    () => false,
  )
  if (wasRunning) await once(socket, 'close').catch(() => undefined)
  return wasRunning
}
