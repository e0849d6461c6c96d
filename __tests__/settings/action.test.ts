import { readFileSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import yaml from 'js-yaml'
import { INPUTS } from '../../src/settings/inputs.js'
import { OUTPUTS } from '../../src/settings/outputs.js'

const action = yaml.load(readFileSync('action.yml', 'utf8')) as {
  description: string
  inputs: Record<string, object>
  outputs: object
  runs: object
}

test('action.yml lists the same inputs as INPUTS, in the same order', () => {
  expect(Object.keys(action.inputs)).toEqual(INPUTS.map(({ name }) => name))
})

test.each(INPUTS)(
  'action.yml has the same description and default as INPUTS for $name',
  (input) => {
    expect(action.inputs[input.name]).toEqual({
      description: expect.stringContaining(input.description),
      default: input.name === 'token' ? '${{ github.token }}' : input.default,
    })
  },
)

test('action.yml lists the same outputs as OUTPUTS', () => {
  const outputs = Object.entries(OUTPUTS).map(([name, description]) => [name, { description }])
  expect(action.outputs).toEqual(Object.fromEntries(outputs))
})

test('action.yml runs the bundle, and its description fits the Marketplace length limit', () => {
  expect(action.runs).toEqual({
    using: 'node24',
    main: 'dist/index.js',
    post: 'dist/post.js',
    'post-if': 'cancelled() || failure()',
  })
  expect(action.description.length).toBeLessThan(125)
})
