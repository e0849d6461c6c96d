import { expect, test } from '@jest/globals'
import { detectProvenance } from '../../src/model/provenance.js'

const repository = 'acme/shop'
const commit = '9f2c1e'

test.each([
  [{ GIT_COMMIT: commit }, {}],
  [{ GITHUB_ACTIONS: 'true', GITHUB_SHA: commit, GITHUB_REPOSITORY: '' }, { commit }],
  [
    {
      GITHUB_ACTIONS: 'true',
      GITHUB_SERVER_URL: 'https://git.test',
      GITHUB_REPOSITORY: repository,
      GITHUB_RUN_ID: '7',
    },
    { repository, runUrl: 'https://git.test/acme/shop/actions/runs/7' },
  ],
  [
    {
      GITLAB_CI: 'true',
      CI_PROJECT_PATH: repository,
      CI_COMMIT_SHA: commit,
      CI_JOB_URL: 'https://git.test/7',
    },
    { repository, commit, runUrl: 'https://git.test/7' },
  ],
  [
    { JENKINS_URL: 'https://ci.test/', GIT_COMMIT: commit, BUILD_URL: 'https://ci.test/job/7/' },
    { commit, runUrl: 'https://ci.test/job/7/' },
  ],
])('detects the provenance in %j', (env, expected) => {
  expect(detectProvenance(env)).toStrictEqual(expected)
})

test.each([
  'https://git.test/acme/shop',
  'https://bot:p@ss/word@git.test:8443/acme/shop.git/',
  'https://git.test/acme/shop.git?token=hunter2',
  'git@git.test:acme/shop.git',
  'ssh://git@git.test:22/acme/shop.git',
])('keeps only the path of %s', (remote) => {
  expect(detectProvenance({ JENKINS_URL: 'https://ci.test/', GIT_URL: remote })).toEqual({
    repository,
  })
})
