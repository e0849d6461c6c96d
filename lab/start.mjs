// Starts and stops a lab, and restarts its API server.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { configureLab } from './configure.mjs'
import { callApi, openLab } from './lab.mjs'
import { asRoot, findMissingPrerequisite } from './prerequisites.mjs'
import { serve } from './serve.mjs'
import { fetchTools } from './tools/index.mjs'
import { until } from './until.mjs'

/**
 * Returns the running lab whose folder is in KUBE_ROLLOUT_LAB, or starts a new lab if that variable
 * is not set. `stop` does nothing for a lab that was already running.
 */
export async function useLab() {
  if (!process.env.KUBE_ROLLOUT_LAB) return startLab()
  return { ...openLab(), stop: async () => {} }
}

/** Starts a lab. It runs until `stop` is called, or until this process exits for any reason. */
export async function startLab() {
  const missingPrerequisite = findMissingPrerequisite()
  if (missingPrerequisite) throw new Error(`The lab cannot run here: ${missingPrerequisite}.`)
  const tools = await fetchTools()
  const port = await findFreePort()
  const folder = mkdtempSync(join(tmpdir(), 'kube-rollout-lab-'))
  await configureLab(folder, port, tools).catch((error) => {
    rmSync(folder, { recursive: true })
    throw error
  })

  const lab = openLab(folder)
  const { stop, hasExited } = startSupervisor(lab, tools)
  try {
    await until(() => hasExited() || isReady(lab), { seconds: 180, intervalMs: 250 })
    if (hasExited()) throw new Error('one of its components exited')
  } catch (error) {
    const logs = readLogTails(folder)
    await stop()
    throw new Error(`The lab did not start: ${error.message}\n${logs}`, { cause: error })
  }
  return { ...lab, stop }
}

/** Kills the API server, and resolves once the restarted server is ready. */
export async function restartApiServer(lab) {
  const reply = await text(connect(join(lab.folder, 'restart.sock')))
  if (reply !== 'ready') {
    throw new Error(`The API server did not restart. See the logs in ${lab.folder}.`)
  }
}

/** Runs supervise.sh, which starts the lab's components and cleans up after them. */
function startSupervisor(lab, tools) {
  const script = fileURLToPath(new URL('supervise.sh', import.meta.url))
  const paths = [tools.programFolders.join(':'), tools.libraryFolders.join(':')]
  const command = ['bash', script, lab.folder, String(lab.port), process.execPath, ...paths]
  const [program, ...args] = asRoot(command)
  // Detach the script so that Ctrl-C does not interrupt its cleanup. Closing its stdin stops it.
  const child = spawn(program, args, { detached: true, stdio: ['pipe', 'pipe', 'inherit'] })
  const exitEvent = once(child, 'exit')
  // The script prints a line when the lab has exited, and stays alive to keep the logs.
  let exited = false
  child.stdout.on('data', () => (exited = true)).on('end', () => (exited = true))
  async function stop() {
    child.stdin.destroy()
    await exitEvent
  }
  return { stop, hasExited: () => exited }
}

async function findFreePort() {
  const { port, close } = await serve(createServer())
  close()
  return port
}

async function isReady(lab) {
  const get = (path) => callApi(lab, 'GET', path).catch(() => undefined)
  const node = await get('/api/v1/nodes/real')
  const ready = node?.status.conditions.find(({ type }) => type === 'Ready')
  if (ready?.status !== 'True' || node.spec.taints) return false
  return get('/api/v1/namespaces/default/serviceaccounts/default')
}

function readLogTails(folder) {
  const tail = (name) => readFileSync(join(folder, name), 'utf8').trim().split('\n').slice(-8)
  const logs = readdirSync(folder).filter((name) => name.endsWith('.log'))
  return logs.flatMap((name) => [`--- ${name}`, ...tail(name)]).join('\n')
}
