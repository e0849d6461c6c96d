export * from '../../src/github/api-library.js'
