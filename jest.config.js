const typescriptOptions = {
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    // Stub the same imports as the bundles do, so that KubeConfig loads without the generated
    // client.
    '^(\\./gen/index\\.js|openid-client|jsonpath-plus)$': '<rootDir>/scripts/unused-imports.js',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  transform: { '\\.ts$': ['ts-jest', { useESM: true }] },
}

export default {
  // Cluster tests mostly wait for pods, but starting a pod takes CPU. Two cores can handle two
  // workers with three concurrent tests each.
  maxWorkers: 2,
  maxConcurrency: 3,
  // The timeout is generous so that tests do not fail on a busy machine. It does not check speed.
  testTimeout: 60_000,
  projects: [
    {
      ...typescriptOptions,
      displayName: 'unit',
      testMatch: ['<rootDir>/__tests__/**/*.test.ts', '!**/__tests__/e2e/**'],
    },
    {
      ...typescriptOptions,
      displayName: 'e2e',
      testMatch: ['<rootDir>/__tests__/e2e/**/*.test.ts'],
      globalSetup: '<rootDir>/__tests__/e2e/support/global-setup.mjs',
      globalTeardown: '<rootDir>/__tests__/e2e/support/global-teardown.mjs',
      testEnvironment: '<rootDir>/__tests__/e2e/support/environment.mjs',
    },
  ],
}
