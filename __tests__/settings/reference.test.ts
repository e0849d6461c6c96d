import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import markdown from 'prettier/plugins/markdown'
import { format } from 'prettier/standalone'
import { REGENERATE_COMMAND, renderReference } from './reference.js'

const PAGE = 'docs/reference.md'

test(`${PAGE} is up to date (to regenerate it: ${REGENERATE_COMMAND})`, async () => {
  const page = await format(renderReference(), { parser: 'markdown', plugins: [markdown] })
  if (process.env.UPDATE_DOCS) writeFileSync(PAGE, page)
  expect(readFileSync(PAGE, 'utf8')).toBe(page)
}, 30_000)
