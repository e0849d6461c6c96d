import { join } from 'node:path'
import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import globals from 'globals'
import typescript from 'typescript-eslint'
import noImportCycles from './scripts/eslint/no-import-cycles.js'

// What each folder of src/ may import besides `model`. See docs/architecture.md.
const layers = {
  model: [],
  settings: [],
  health: [],
  redact: [],
  events: ['redact'],
  manifests: ['health', 'redact'],
  cluster: ['events', 'redact'],
  ownership: ['cluster'],
  plan: ['cluster', 'health', 'manifests'],
  watch: ['cluster', 'events', 'health', 'ownership', 'plan', 'redact', 'settings'],
  apply: ['cluster', 'events', 'health', 'manifests', 'ownership', 'plan', 'settings'],
  planner: [
    ...['apply', 'cluster', 'events', 'health', 'manifests'],
    ...['ownership', 'plan', 'redact', 'settings'],
  ],
  release: ['apply', 'cluster', 'events', 'health', 'manifests', 'plan', 'redact', 'settings'],
  rollback: [
    ...['apply', 'cluster', 'events', 'health', 'manifests'],
    ...['ownership', 'plan', 'settings', 'watch'],
  ],
  checks: ['cluster', 'events', 'health', 'manifests', 'plan', 'redact', 'settings', 'watch'],
  candidates: ['apply', 'cluster', 'events', 'health', 'manifests', 'plan', 'planner', 'rollback'],
  // Not `cluster`, because a strategy makes no requests.
  strategy: ['plan', 'rollback'],
  executor: [
    ...['apply', 'cluster', 'events', 'health', 'ownership', 'plan', 'planner', 'redact'],
    ...['candidates', 'checks', 'release', 'rollback', 'settings', 'strategy', 'watch'],
  ],
  engine: [
    ...['apply', 'cluster', 'events', 'executor', 'manifests', 'plan', 'planner', 'redact'],
    ...['candidates', 'checks', 'health', 'release', 'rollback', 'settings', 'strategy', 'watch'],
  ],
  report: ['events'],
  github: ['engine', 'events', 'report', 'settings'],
  terminal: ['engine', 'events', 'health', 'manifests', 'redact', 'report', 'settings'],
}

function importsOf(folder, allowed) {
  const forbidden = Object.keys(layers).filter(
    (other) => other !== 'model' && other !== folder && !allowed.includes(other),
  )
  const patterns = [
    {
      regex: `^(\\.\\./)+(${forbidden.join('|')})/`,
      message: 'This folder may not import that one: see docs/architecture.md.',
    },
  ]
  if (folder !== 'github') {
    patterns.push({ regex: '^@actions/', message: 'Only src/github may import @actions/*.' })
  }
  return {
    files: [`src/${folder}/**`],
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  }
}

export default defineConfig(
  { ignores: ['dist', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { curly: ['error', 'multi-line'] } },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { local: { rules: { 'no-import-cycles': noImportCycles } } },
    rules: {
      'local/no-import-cycles': ['error', { root: join(import.meta.dirname, 'src') }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['src/*/**'],
    ignores: ['src/model/random.ts'],
    rules: {
      'no-restricted-globals': [
        'error',
        { name: 'process', message: 'Only the entry points may use `process`.' },
      ],
      'no-restricted-syntax': [
        'error',
        {
          selector: [
            "MemberExpression[object.name='Math'][property.name='random']",
            "ImportDeclaration[source.value='node:crypto'] Identifier[name=/^random/]",
          ].join(),
          message: 'Randomness is passed in: see src/model/random.ts.',
        },
      ],
    },
  },
  Object.entries(layers).map(([folder, allowed]) => importsOf(folder, allowed)),
  {
    files: ['lab/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^(?!node:|\\.)', message: 'The demo runs without `npm ci`.' }] },
      ],
    },
  },
  { files: ['__tests__/**/*.ts'], extends: [typescript.configs.recommended] },
)
