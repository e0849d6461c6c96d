import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { expect, test } from '@jest/globals'
import { Linter } from 'eslint'
import rule from '../../scripts/eslint/no-import-cycles.js'

/** `imports` maps each file to the files that it imports. Returns the errors in the first file. */
function lint(imports: Record<string, string[]>): string[] {
  const root = mkdtempSync(join(tmpdir(), 'cycles-'))
  const sourceOf = (file: string) =>
    imports[file].map((target) => `import './${relative(dirname(file), target)}.js'\n`).join('')
  try {
    for (const file of Object.keys(imports)) {
      mkdirSync(join(root, dirname(file)), { recursive: true })
      writeFileSync(join(root, `${file}.ts`), sourceOf(file))
    }
    const [first] = Object.keys(imports)
    const config = {
      files: ['**/*.ts'],
      plugins: { local: { rules: { cycles: rule } } },
      rules: { 'local/cycles': ['error', { root }] },
    }
    return new Linter({ cwd: root })
      .verify(sourceOf(first), config as Linter.Config, join(root, `${first}.ts`))
      .map(({ message }) => message.replace('Import cycle: ', ''))
  } finally {
    rmSync(root, { recursive: true })
  }
}

test.each<[string, Record<string, string[]>, string[]]>([
  ['imports that run one way', { 'a/x': ['a/y', 'b/x'], 'a/y': ['b/x'], 'b/x': [] }, []],
  [
    'a folder that imports its subfolder',
    { 'a/x': ['a/b/x'], 'a/b/x': ['a/c/x'], 'a/c/x': [] },
    [],
  ],
  [
    'a cycle of files',
    { 'a/x': ['a/y'], 'a/y': ['a/z'], 'a/z': ['a/x'] },
    ['a/x.ts → a/y.ts → a/z.ts → a/x.ts'],
  ],
  [
    'a cycle of folders',
    { 'a/x': ['b/x'], 'b/x': [], 'b/y': ['a/y'], 'a/y': [] },
    ['a/ → b/ → a/'],
  ],
  [
    'a cycle of nested folders',
    { 'a/b/c/x': ['a/b/d/x'], 'a/b/d/x': [], 'a/b/d/y': ['a/b/c/y'], 'a/b/c/y': [] },
    ['a/b/c/ → a/b/d/ → a/b/c/'],
  ],
  [
    'a cycle between a folder and its subfolder',
    { 'a/x': ['a/b/x'], 'a/b/x': ['a/y'], 'a/y': [] },
    ['a/ → a/b/ → a/'],
  ],
])('linting %s', (_, imports, errors) => {
  expect(lint(imports)).toEqual(errors)
})
