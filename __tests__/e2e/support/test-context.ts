import { randomBytes } from 'node:crypto'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { startDelayProxy } from '../../../lab/delay-proxy.mjs'
import { startFaultProxy } from '../../../lab/fault-proxy.mjs'
import { kubeconfigText, openLab } from '../../../lab/lab.mjs'
import { createNamespace, deleteNamespace } from '../../../lab/namespace.mjs'
import { mintToken } from '../../../lab/oidc.mjs'
import { startAction, startCommand } from '../../../lab/runner.mjs'
import { until } from '../../../lab/until.mjs'
import { jsonDocument, readyWhen, role, type PodOptions, type PolicyRule } from './manifests.js'
import type { FaultSelector, FaultProxy, Proxy } from './proxy.js'
import type { ActionRun, ProcessResult, Running, RunOptions, Variables } from './run-types.js'
import { runTool } from './external-tools.js'

/** One scenario's namespace, files, runs and proxies. `close` cleans up all of them. */
export class TestContext {
  readonly lab = openLab()
  readonly namespace = `t-${randomBytes(4).toString('hex')}`
  // Inside the lab's folder, so that the lab deletes it even if the tests are interrupted.
  readonly #root = mkdtempSync(join(this.lab.folder, `${this.namespace}-`))
  /** Stands in for the checkout: runs start in this folder, and `write` puts files in it. */
  readonly workspace = this.folder()
  /** Pods built with `gated` mount this folder at /gate. */
  readonly gateFolder = this.folder()
  readonly #runs: Running<ProcessResult>[] = []
  readonly #cleanups: (() => unknown)[] = []
  readonly #closed = new AbortController()

  static async open(): Promise<TestContext> {
    const context = new TestContext()
    await createNamespace(context.lab, context.namespace)
    return context
  }

  // Files

  /** A new, empty folder outside the workspace. */
  folder(): string {
    return mkdtempSync(join(this.#root, 'folder-'))
  }

  /** Writes a file in the workspace, and returns its absolute path. */
  write(path: string, content: string | Uint8Array, mode?: number): string {
    const file = join(this.workspace, path)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, content, { mode })
    return file
  }

  // Runs

  /** Starts the action. `manifest`, if given, is written to app.yaml and deployed by default. */
  start(manifest?: string, inputs?: Variables, options?: RunOptions): Running<ActionRun> {
    const manifests = manifest === undefined ? undefined : 'app.yaml'
    if (manifest !== undefined) this.write('app.yaml', manifest)
    const allInputs = { manifests, namespace: this.namespace, timeout: '90s', ...inputs }
    return this.#track(startAction({ ...this.#defaultRunOptions(), inputs: allInputs, ...options }))
  }

  /** Like `start`, but waits for the run to finish. */
  deploy(manifest?: string, inputs?: Variables, options?: RunOptions): Promise<ActionRun> {
    return this.start(manifest, inputs, options).done
  }

  /** Like `deploy`, but throws if the deploy fails. Use it for deploys that a scenario builds on. */
  async given(manifest?: string, inputs?: Variables, options?: RunOptions): Promise<ActionRun> {
    const run = await this.deploy(manifest, inputs, options)
    if (run.code !== 0) throw new Error('A deploy that this scenario builds on has failed.')
    return run
  }

  /** Starts the CLI with exactly these arguments. */
  startCli(args: string[], options?: RunOptions): Running<ProcessResult> {
    return this.#track(startCommand({ ...this.#defaultRunOptions(), args, ...options }))
  }

  cli(args: string[], options?: RunOptions): Promise<ProcessResult> {
    return this.startCli(args, options).done
  }

  // The cluster

  /** Runs kubectl in the namespace. A string is split at its spaces. */
  kubectl(args: string | string[], stdin?: string): Promise<string> {
    const words = typeof args === 'string' ? args.split(' ') : args
    const allArgs = ['--kubeconfig', this.lab.kubeconfig, '--namespace', this.namespace, ...words]
    return runTool('kubectl', allArgs, { stdin, cwd: this.workspace })
  }

  /** Gets a list (`pods -l app=web`) or an object (`deployment/web`, `undefined` if missing). */
  async get(target: string) {
    const ifMissing = target.split(' ')[0]?.includes('/') ? ' --ignore-not-found' : ''
    const text = await this.kubectl(`get ${target} -o json --show-managed-fields${ifMissing}`)
    return text ? JSON.parse(text) : undefined
  }

  /** Runs `kubectl apply`, which is client-side unless `flags` include `--server-side`. */
  apply(manifest: string, ...flags: string[]): Promise<string> {
    return this.kubectl(['apply', '-f', '-', ...flags], manifest)
  }

  // Waiting

  /** Polls `probe` until it returns a truthy value, and returns that value. */
  until<Found>(probe: () => Found | Promise<Found>, seconds?: number): Promise<NonNullable<Found>> {
    return until(probe, { seconds, signal: this.#closed.signal })
  }

  sleep(seconds: number): Promise<void> {
    return sleep(seconds * 1000, undefined, { signal: this.#closed.signal })
  }

  /** Options for a pod that mounts /gate. By default it becomes ready after `openGate()`. */
  gated(container = readyWhen('test -e /gate/open')): PodOptions {
    return {
      container: `${container}\nvolumeMounts: [{name: gate, mountPath: /gate}]`,
      pod: `volumes: [{name: gate, hostPath: {path: ${this.gateFolder}}}]`,
    }
  }

  /** Creates the file /gate/open, which gated pods wait for. */
  openGate(): void {
    writeFileSync(join(this.gateFolder, 'open'), '')
  }

  // Credentials and proxies

  /** Writes a kubeconfig with another `user` entry or port, and returns its path. */
  kubeconfig(options: { user?: object; port?: number } = {}): string {
    const file = join(this.folder(), 'kubeconfig')
    writeFileSync(file, kubeconfigText(this.lab, options))
    return file
  }

  /** Creates a ServiceAccount with only these permissions, and returns the path of its kubeconfig. */
  async kubeconfigFor(rules: PolicyRule[], { port }: { port?: number } = {}): Promise<string> {
    const name = `deployer-${randomBytes(2).toString('hex')}`
    const account = jsonDocument({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } })
    await this.apply(account + role(name, rules, { kind: 'ServiceAccount', name }))
    const token = await this.kubectl(`create token ${name}`)
    return this.kubeconfig({ user: { token }, port })
  }

  /** A token of the lab's OIDC issuer, for the user `OIDC_USER_PREFIX + subject`. */
  oidcToken(claims: { subject: string; audience?: string; lifetimeSeconds?: number }): string {
    return mintToken(this.lab, claims)
  }

  /** Starts a proxy that records every request, and injects the faults that `selectFault` returns. */
  async faultProxy(
    selectFault: FaultSelector = () => undefined,
    options?: { http2?: boolean; clockSkewSeconds?: number },
  ): Promise<FaultProxy> {
    return this.#registerProxy(await startFaultProxy(this.lab, selectFault, options))
  }

  async delayProxy(roundTripMs: number): Promise<Proxy> {
    return this.#registerProxy(await startDelayProxy(this.lab, roundTripMs))
  }

  // Cleanup

  /** Registers a cleanup for something outside the namespace: a server or a cluster-scoped object. */
  defer(cleanup: () => unknown): void {
    this.#cleanups.unshift(cleanup)
  }

  logs(): string[] {
    return this.#runs.map((run) => run.log())
  }

  async close(): Promise<void> {
    this.#closed.abort()
    for (const { child } of this.#runs) child.kill('SIGKILL')
    try {
      for (const cleanup of this.#cleanups) await cleanup()
    } finally {
      await deleteNamespace(this.lab, this.namespace)
      await Promise.allSettled(this.#runs.map((run) => run.done))
      rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 })
    }
  }

  #defaultRunOptions(): { workspace: string; temp: string; kubeconfig: string } {
    return { workspace: this.workspace, temp: this.folder(), kubeconfig: this.lab.kubeconfig }
  }

  #track<Result extends ProcessResult>(run: Running<Result>): Running<Result> {
    this.#runs.push(run)
    return run
  }

  #registerProxy<Started extends Omit<Proxy, 'kubeconfig'>>(proxy: Started): Started & Proxy {
    this.defer(proxy.close)
    return { ...proxy, kubeconfig: this.kubeconfig({ port: proxy.port }) }
  }
}
