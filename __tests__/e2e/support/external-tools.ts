import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Variables } from './run-types.js'

interface ToolOptions {
  stdin?: string
  cwd?: string
  env?: Variables
}

/** Runs kubectl, helm or any other program, and returns its stdout. Rejects if it fails. */
export function runTool(name: string, args: string[], options: ToolOptions = {}): Promise<string> {
  const { stdin = '', cwd } = options
  // kubectl and Helm otherwise spend much of their short lives collecting garbage.
  const env = { ...process.env, GOGC: '400', ...options.env }
  return new Promise((resolve, reject) => {
    const child = execFile(name, args, { cwd, env, maxBuffer: 2 ** 28 }, (error, stdout) => {
      if (error) reject(new Error(`${error.message}${stdout}`))
      else resolve(stdout.trim())
    })
    // Ignores EPIPE: a program that does not read stdin may exit before the write.
    child.stdin?.on('error', () => {}).end(stdin)
  })
}

/** Whether an optional tool is on PATH. If not, prints a notice that its tests are skipped. */
export function hasTool(name: string): boolean {
  const folders = process.env.PATH?.split(delimiter) ?? []
  const found = folders.some((folder) => existsSync(join(folder, name)))
  if (!found) {
    process.stderr.write(`\nSKIPPED: the tests that need ${name}, which is not on PATH.\n`)
  }
  return found
}
