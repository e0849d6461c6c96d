import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, jest } from '@jest/globals'
import { runAction } from '../../src/github/action.js'
import { FakeClock } from '../support/fake-clock.js'

const originalEnv = process.env
const folders: string[] = []

afterEach(() => {
  process.env = originalEnv
  jest.restoreAllMocks()
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true })
})

export function createTempFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'runner-')))
  return folders[folders.length - 1]
}

/** A fake Actions runner. It sets up a workflow step's environment and captures what the step writes. */
export class Runner {
  readonly folder = createTempFolder()
  readonly clock = new FakeClock()
  readonly job = new AbortController()
  crash: (error: unknown) => void = () => undefined
  stdout = ''

  constructor(env: Record<string, string> = {}) {
    writeFileSync(join(this.folder, 'outputs'), '')
    process.env = {
      GITHUB_OUTPUT: join(this.folder, 'outputs'),
      GITHUB_STEP_SUMMARY: join(this.folder, 'summary'),
      GITHUB_WORKSPACE: '/repo',
      GITHUB_API_URL: 'http://127.0.0.1:9',
      RUNNER_TEMP: this.folder,
      INPUT_MANIFESTS: 'k8s',
      ...env,
    }
    jest.spyOn(process.stdout, 'write').mockImplementation((text) => {
      this.stdout += String(text)
      return true
    })
  }

  run(engine: Parameters<typeof runAction>[0]) {
    const crash = new Promise((resolve) => (this.crash = resolve))
    const host = { cwd: '/repo', env: process.env }
    return runAction(engine, {
      host,
      clock: this.clock,
      random: () => 0,
      signal: this.job.signal,
      crash,
    })
  }

  get outputs() {
    const text = readFileSync(join(this.folder, 'outputs'), 'utf8')
    return Object.fromEntries(
      [...text.matchAll(/^(.+?)<<(.+)\n(.*)\n\2$/gm)].map(([, name, , value]) => [name, value]),
    )
  }

  get summary() {
    return readFileSync(join(this.folder, 'summary'), 'utf8')
  }
}
