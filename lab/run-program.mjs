import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'

/** Runs a program and returns its stdout. Rejects if the program fails. */
export async function runProgram(program, args, options) {
  const { stdout } = await promisify(execFile)(program, args, { maxBuffer: 2 ** 26, ...options })
  return stdout
}

export function isOnPath(program) {
  const folders = process.env.PATH?.split(delimiter) ?? []
  return folders.some((folder) => existsSync(join(folder, program)))
}
