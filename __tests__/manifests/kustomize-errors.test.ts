import { expect, test } from '@jest/globals'
import { describeBuildError } from '../../src/manifests/kustomize/errors.js'

// Each error is as Kustomize 5 prints it.
test.each([
  [
    'invalid Kustomization: json: cannot unmarshal number into Go struct field Image.images.newTag of type string',
    'cannot unmarshal number into Go struct field Image.images.newTag of type string',
  ],
  ['configmap c illegally repeats the key `a`', 'c illegally repeats the key `a`'],
  [
    'unable to find field "a.b" in replacement target',
    'unable to find field "a.b" in replacement target',
  ],
  [
    'loading KV pairs: literal sources [hunter2]: invalid literal source hunter2, expected key=value',
    'invalid literal source',
  ],
  [
    'must specify a target for JSON patch [patch: "- op: add\\n  value: hunter2"]',
    'must specify a target for JSON patch … op: … value: …',
  ],
  [
    'trouble configuring builtin PatchTransformer with config: `\npatch: \'q: hunter2\'\n`: unable to parse SM or JSON patch from [patch: "q: hunter2"]',
    'trouble configuring builtin PatchTransformer with config: … patch: … unable to parse SM or JSON patch from …',
  ],
  [
    'loading KV pairs: env source files: [a.env]: line [255 61 104 117] has invalid utf8 bytes : =hunter2',
    'loading KV pairs: env source files: … has invalid utf8 …',
  ],
  [
    "considering field 'spec/selector' of object Service.v1.[noGrp]/s.[noNs]: wrong node kind: expected MappingNode but got ScalarNode: node contents:\nhunter2",
    "considering field 'spec/selector' of object Service.v1.[noGrp]/s.[noNs]: wrong node kind: expected MappingNode but got ScalarNode",
  ],
  ['hunter2', ''],
])('shows the cause of error %#, and no value', (error, expected) => {
  expect(describeBuildError(`# Warning: 'vars' is deprecated.\nError: ${error}\n`)).toBe(expected)
})
