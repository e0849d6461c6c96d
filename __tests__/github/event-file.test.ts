import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '@jest/globals'
import { createTempFolder, Runner } from './runner.js'

// These tests have their own file, because `@actions/github` reads the event only on its first import.
test.each([
  ['missing', undefined, 'ENOENT'],
  ['not valid JSON', '{ "pull_request": ', 'JSON'],
])('an event file that is %s is only a warning', async (_, content, detail) => {
  const eventFile = join(createTempFolder(), 'event.json')
  if (content) writeFileSync(eventFile, content)
  const runner = new Runner({
    GITHUB_EVENT_PATH: eventFile,
    INPUT_COMMENT: 'always',
    INPUT_TOKEN: 'a-token',
  })
  expect(await runner.run(async () => undefined)).toBe('Completed')
  expect(runner.outputs.status).toBe('Completed (1 warning)')
  expect(runner.summary).toContain('could not comment on the pull request')
  expect(runner.summary).toContain(detail)
})
