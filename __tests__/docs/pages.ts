import { readdirSync } from 'node:fs'

/** The manual's pages, relative to the project's root. */
export const PAGES: string[] = [
  'README.md',
  ...readdirSync('docs').map((name) => `docs/${name}`),
].filter((path) => path.endsWith('.md'))
