// Starts the bundles in dist/ as the Actions runner or a shell would, and collects their results.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseAnnotations, parseOutputs } from './runner-formats.mjs'

/** Starts a bundle. It inherits only PATH, so that it cannot pick up the user's own credentials. */
function startBundle(bundle, args, { workspace, temp, kubeconfig, env, stdin = '' }) {
  const dist = process.env.KUBE_ROLLOUT_DIST || fileURLToPath(new URL('../dist', import.meta.url))
  const script = resolve(dist, bundle)
  if (!existsSync(script)) throw new Error(`${script} is missing: run "npm run bundle".`)

  const started = performance.now()
  const child = spawn(process.env.ACTION_NODE || process.execPath, [script, ...args], {
    cwd: workspace,
    env: { PATH: process.env.PATH, HOME: temp, KUBECONFIG: kubeconfig, ...env },
  })
  // Ignore write errors: a command that does not need stdin may exit without reading it.
  child.stdin.on('error', () => {}).end(stdin)
  const printed = { log: '', stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      printed[name] += text
      printed.log += text
    })
  }
  const done = once(child, 'close').then(([code, signal]) => {
    return { code, signal, seconds: (performance.now() - started) / 1000, ...printed }
  })
  return { child, done, log: () => printed.log }
}

/** Runs dist/cli.js in `workspace`, with the empty folder `temp` as its home directory. */
export function startCommand({ args, ...options }) {
  return startBundle('cli.js', args, options)
}

/**
 * Runs dist/index.js in `workspace`. `temp` must be an empty folder, and receives the runner's
 * files. An input whose value is `undefined` is left unset.
 */
export function startAction({ inputs, env = {}, ...options }) {
  const { workspace, temp } = options
  const files = {
    GITHUB_OUTPUT: join(temp, 'output'),
    GITHUB_STEP_SUMMARY: join(temp, 'summary.md'),
    GITHUB_STATE: join(temp, 'state'),
    GITHUB_ENV: join(temp, 'env'),
  }
  for (const file of Object.values(files)) writeFileSync(file, '')
  const inputVariables = Object.entries(inputs).map(([name, text]) => [
    `INPUT_${name.toUpperCase()}`,
    text,
  ])
  const running = startBundle('index.js', [], {
    ...options,
    env: {
      ...jobEnvironment(workspace, temp),
      ...files,
      ...Object.fromEntries(inputVariables),
      ...env,
    },
  })
  const done = running.done.then((exit) => ({
    ...exit,
    ...readResults(files),
    annotations: parseAnnotations(exit.log),
  }))
  return { ...running, done }
}

/** Runs dist/post.js, with the state that the action saved in `temp`. */
export function startPostStep(options) {
  const state = parseOutputs(readFileSync(join(options.temp, 'state'), 'utf8'))
  const variables = Object.entries(state).map(([name, text]) => [`STATE_${name}`, text])
  return startBundle('post.js', [], { ...options, env: Object.fromEntries(variables) })
}

function jobEnvironment(workspace, temp) {
  return {
    CI: 'true',
    GITHUB_ACTIONS: 'true',
    GITHUB_WORKSPACE: workspace,
    GITHUB_REPOSITORY: 'lab/app',
    GITHUB_RUN_ID: '1',
    GITHUB_SHA: 'a'.repeat(40),
    GITHUB_REF: 'refs/heads/main',
    GITHUB_EVENT_NAME: 'push',
    // Nothing listens on this port, so a run cannot reach GitHub.
    GITHUB_SERVER_URL: 'http://127.0.0.1:9',
    GITHUB_API_URL: 'http://127.0.0.1:9',
    RUNNER_TEMP: temp,
  }
}

/**
 * Reads the files that the step wrote. A step that was killed has no report, and may have no log.
 */
function readResults(files) {
  const read = (file) => (file && existsSync(file) ? readFileSync(file, 'utf8') : '')
  const outputs = parseOutputs(read(files.GITHUB_OUTPUT))
  const report = read(outputs['report-file'])
  const lines = read(outputs['log-file']).split('\n').filter(Boolean)
  return {
    outputs,
    summary: read(files.GITHUB_STEP_SUMMARY),
    summaryFile: files.GITHUB_STEP_SUMMARY,
    report: report ? JSON.parse(report) : undefined,
    entries: lines.map((line) => JSON.parse(line)),
  }
}
