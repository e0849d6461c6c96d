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
import { object, readyWhen, role, type PodOptions, type Rule } from './manifests.js'
import type { Decide, FaultProxy, Proxy } from './proxy.js'
import type { ActionRun, Exit, Running, RunOptions, Variables } from './run.js'
import { tool } from './tool.js'

/** Everything that one scenario works with. It is all cleaned up afterwards. */
export class Stage {
  readonly lab = openLab()
  readonly namespace = `t-${randomBytes(4).toString('hex')}`
  // Within the lab's folder, so that it goes even if the tests are interrupted.
  readonly #root = mkdtempSync(join(this.lab.folder, `${this.namespace}-`))
  /** The checkout: where runs start, and where `write` writes. */
  readonly workspace = this.folder()
  /** Containers made with `gated` see this folder as /gate. */
  readonly gateFolder = this.folder()
  readonly #runs: Running<Exit>[] = []
  readonly #cleanups: (() => unknown)[] = []
  readonly #closed = new AbortController()

  static async open(): Promise<Stage> {
    const stage = new Stage()
    await createNamespace(stage.lab, stage.namespace)
    return stage
  }

  // Files

  /** A new, empty folder outside the workspace. */
  folder(): string {
    return mkdtempSync(join(this.#root, 'folder-'))
  }

  /** Writes a file in the workspace, and gives its absolute path. */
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
    const all = { manifests, namespace: this.namespace, timeout: '90s', ...inputs }
    return this.#track(startAction({ ...this.#place(), inputs: all, ...options }))
  }

  /** As `start`, and waits for the end. */
  deploy(manifest?: string, inputs?: Variables, options?: RunOptions): Promise<ActionRun> {
    return this.start(manifest, inputs, options).done
  }

  /** As `deploy`, for what a scenario builds on: it throws unless the deploy succeeds. */
  async given(manifest?: string, inputs?: Variables, options?: RunOptions): Promise<ActionRun> {
    const run = await this.deploy(manifest, inputs, options)
    if (run.code !== 0) throw new Error('A deploy that this scenario builds on has failed.')
    return run
  }

  /** Starts the command with exactly these arguments. */
  startCli(args: string[], options?: RunOptions): Running<Exit> {
    return this.#track(startCommand({ ...this.#place(), args, ...options }))
  }

  cli(args: string[], options?: RunOptions): Promise<Exit> {
    return this.startCli(args, options).done
  }

  // The cluster

  /** Runs kubectl in the namespace. A string is split at its spaces. */
  kubectl(args: string | string[], stdin?: string): Promise<string> {
    const words = typeof args === 'string' ? args.split(' ') : args
    const all = ['--kubeconfig', this.lab.kubeconfig, '--namespace', this.namespace, ...words]
    return tool('kubectl', all, { stdin, cwd: this.workspace })
  }

  /** An object (`deployment/web`) or `undefined`; or a list (`pods -l app=web`), with `items`. */
  async get(what: string) {
    const ifMissing = what.split(' ')[0]?.includes('/') ? ' --ignore-not-found' : ''
    const text = await this.kubectl(`get ${what} -o json --show-managed-fields${ifMissing}`)
    return text ? JSON.parse(text) : undefined
  }

  /** A client-side `kubectl apply`, unless `flags` say otherwise. */
  apply(manifest: string, ...flags: string[]): Promise<string> {
    return this.kubectl(['apply', '-f', '-', ...flags], manifest)
  }

  // Time

  until<Found>(probe: () => Found | Promise<Found>, seconds?: number): Promise<NonNullable<Found>> {
    return until(probe, { seconds, signal: this.#closed.signal })
  }

  sleep(seconds: number): Promise<void> {
    return sleep(seconds * 1000, undefined, { signal: this.#closed.signal })
  }

  /** Options for a pod that sees /gate. By default it is ready once `signal()` has been called. */
  gated(container = readyWhen('test -e /gate/open')): PodOptions {
    return {
      container: `${container}\nvolumeMounts: [{name: gate, mountPath: /gate}]`,
      pod: `volumes: [{name: gate, hostPath: {path: ${this.gateFolder}}}]`,
    }
  }

  /** Creates /gate/NAME. */
  signal(name = 'open'): void {
    writeFileSync(join(this.gateFolder, name), '')
  }

  // Other ways in

  /** Writes a kubeconfig with another `user` entry or port, and gives its path. */
  kubeconfig(options: { user?: object; port?: number } = {}): string {
    const file = join(this.folder(), 'kubeconfig')
    writeFileSync(file, kubeconfigText(this.lab, options))
    return file
  }

  /** The path of a kubeconfig for a new ServiceAccount, with only these rights in the namespace. */
  async kubeconfigFor(rules: Rule[], { port }: { port?: number } = {}): Promise<string> {
    const name = `deployer-${randomBytes(2).toString('hex')}`
    const account = object({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } })
    await this.apply(account + role(name, rules, { kind: 'ServiceAccount', name }))
    const token = await this.kubectl(`create token ${name}`)
    return this.kubeconfig({ user: { token }, port })
  }

  /** A token of the lab's OIDC issuer, for the user `OIDC_USER_PREFIX + subject`. */
  oidcToken(claims: { subject: string; audience?: string; lifetimeSeconds?: number }): string {
    return mintToken(this.lab, claims)
  }

  /** Without `decide`, it only keeps a record of the requests. */
  async faultProxy(
    decide: Decide = () => undefined,
    options?: { http2?: boolean; clockSkewSeconds?: number },
  ): Promise<FaultProxy> {
    return this.#adopt(await startFaultProxy(this.lab, decide, options))
  }

  async delayProxy(roundTripMs: number): Promise<Proxy> {
    return this.#adopt(await startDelayProxy(this.lab, roundTripMs))
  }

  // The end

  /** For what lies outside the namespace: servers, cluster-scoped objects. */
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

  #place(): { workspace: string; temp: string; kubeconfig: string } {
    return { workspace: this.workspace, temp: this.folder(), kubeconfig: this.lab.kubeconfig }
  }

  #track<Result extends Exit>(run: Running<Result>): Running<Result> {
    this.#runs.push(run)
    return run
  }

  #adopt<Started extends Omit<Proxy, 'kubeconfig'>>(proxy: Started): Started & Proxy {
    this.defer(proxy.close)
    return { ...proxy, kubeconfig: this.kubeconfig({ port: proxy.port }) }
  }
}
