import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import type { Variables } from './run.js'

interface ToolOptions {
  stdin?: string
  cwd?: string
  env?: Variables
}

/** Runs kubectl, helm or any other program, and gives its output. Rejects if it fails. */
export function tool(name: string, args: string[], options: ToolOptions = {}): Promise<string> {
  const { stdin = '', cwd } = options
  const env = { ...process.env, ...options.env }
  return new Promise((resolve, reject) => {
    const child = execFile(name, args, { cwd, env, maxBuffer: 2 ** 28 }, (error, stdout) => {
      if (error) reject(new Error(`${error.message}${stdout}`))
      else resolve(stdout.trim())
    })
    // A program that has no use for its input may exit before taking it.
    child.stdin?.on('error', () => {}).end(stdin)
  })
}

/** For optional tools, as in `(hasTool('act') ? test : test.skip)(…)`. Says so if it is missing. */
export function hasTool(name: string): boolean {
  const folders = process.env.PATH?.split(delimiter) ?? []
  const found = folders.some((folder) => existsSync(join(folder, name)))
  if (!found) {
    process.stderr.write(`\nSKIPPED: the tests that need ${name}, which is not on PATH.\n`)
  }
  return found
}
