import { spawnSync } from 'node:child_process'
import { tmpdir } from 'node:os'
import { describe, expect, test } from '@jest/globals'
import fc from 'fast-check'
import { until } from '../../../lab/until.mjs'
import { CommandOutput } from '../../../src/checks/io/command-output.js'
import { type CommandOptions, runShellCommand } from '../../../src/checks/io/command.js'
import { FakeClock } from '../../support/fake-clock.js'

function start(command: string, options: Partial<CommandOptions> = {}) {
  const [clock, controller, lines] = [new FakeClock(), new AbortController(), [] as string[]]
  const done = runShellCommand({
    ...{ command, cwd: tmpdir(), env: { PATH: process.env.PATH }, timeoutMs: 60_000, clock },
    kill: (pid, signal) => process.kill(pid, signal),
    signal: controller.signal,
    onLine: (line) => lines.push(line),
    ...options,
  })
  /** Waits until the command prints a process id, and returns it. */
  const printedPid = async () => Number(await until(() => lines[0]))
  return { done, lines, clock, controller, printedPid }
}

function waitUntilEnded(pid: number) {
  const state = () => spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]).stdout.toString()
  return until(() => /^\s*(Z|$)/.test(state()))
}

// It ignores SIGTERM, and keeps the command's output open.
const STUBBORN_CHILD = `sh -c 'trap "" TERM; echo $$; exec sleep 60' &`

describe('a command', () => {
  test.each([
    ['echo a; echo b >&2; printf c', { exitCode: 0, lastLines: ['a', 'b', 'c'] }],
    ['exit 3', { exitCode: 3, lastLines: [] }],
    ['false\necho unreachable', { exitCode: 1, lastLines: [] }],
    ['cat; echo "no input"', { exitCode: 0, lastLines: ['no input'] }],
    ['kill -KILL $$', { exitCode: undefined, signal: 'SIGKILL' }],
    ['-no-such-command', { exitCode: 127 }],
  ])('%j', async (command, expected) => {
    expect(await start(command).done).toMatchObject({ ...expected, timedOut: false })
  })

  test("gets the environment without the action's inputs", async () => {
    const env = { PATH: process.env.PATH, INPUT_KUBECONFIG: 'hidden', KEPT: 'shown' }
    const { done, lines } = start('env', { env })
    await done
    expect(lines).toContain('KEPT=shown')
    expect(lines.join()).not.toContain('hidden')
  })

  test('leaves no process behind when it exits', async () => {
    const { done, printedPid } = start('sleep 60 & echo $!')
    expect(await done).toMatchObject({ exitCode: 0 })
    await waitUntilEnded(await printedPid())
  })

  test('is ended with its children when it times out', async () => {
    const { done, clock, printedPid } = start(`${STUBBORN_CHILD} wait`)
    const pid = await printedPid()
    expect(await clock.run(done)).toEqual({ timedOut: true, lastLines: [String(pid)] })
    await waitUntilEnded(pid)
  })

  test('is ended with its children when the run is cancelled', async () => {
    const { done, clock, controller, printedPid } = start(`${STUBBORN_CHILD} wait`)
    const pid = await printedPid()
    controller.abort(new Error('cancelled'))
    await expect(clock.run(done)).rejects.toThrow('cancelled')
    await waitUntilEnded(pid)
  })

  test('ends its children by itself if this process is killed', async () => {
    // Without any signal, all that the command notices is that the pipes close.
    const { done, clock, printedPid } = start(`${STUBBORN_CHILD} wait`, { kill: () => undefined })
    const pid = await printedPid()
    await clock.run(done)
    await waitUntilEnded(pid)
  })

  test('can clean up when the run is cancelled', async () => {
    const script = 'trap "echo cleaned; exit" TERM; sleep 60 & echo $!; wait'
    const { done, lines, controller, printedPid } = start(script)
    await printedPid()
    controller.abort(new Error('cancelled'))
    await expect(done).rejects.toThrow('cancelled')
    expect(lines).toContain('cleaned')
  })
})

describe('the output', () => {
  function split(...chunks: string[]) {
    const lines: string[] = []
    const output = new CommandOutput((line) => lines.push(line))
    for (const chunk of chunks) output.write(chunk)
    return { lastLines: output.end(), lines }
  }

  test('has the same lines wherever its chunks end', () => {
    const chunk = fc.string({ unit: fc.constantFrom('a', '\r', '\n'), minLength: 1 })
    const property = fc.property(fc.array(chunk), (chunks) => {
      expect(split(...chunks)).toEqual(split(chunks.join('')))
    })
    fc.assert(property, { seed: 1 })
    expect(split('a\r\nb\rc\n\nd').lines).toEqual(['a', 'b', 'c', '', 'd'])
  })

  test('leaves a long line out whole, so that no secret is cut', () => {
    const { lines } = split('x'.repeat(15_995), 'password', 'x'.repeat(100_000), 'end\nnext\n')
    expect(lines).toEqual([expect.stringMatching(/^… a line of more than/), 'next'])
  })

  test.each([
    ['\n'.repeat(20_000), 10_000],
    [`${'x'.repeat(10_000)}\n`.repeat(200), 100],
  ])('stops being streamed at a limit, and its end is kept (%#)', (text, shownCount) => {
    const { lines, lastLines } = split(text, 'the end')
    expect(lines.slice(shownCount)).toEqual([expect.stringMatching(/^… the rest/)])
    expect(lastLines).toHaveLength(20)
    expect(lastLines.at(-1)).toBe('the end')
  })
})
