import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from '@jest/globals'
import MarkdownIt from 'markdown-it'
import { PAGES } from './pages.js'

const tokensOf = (page: string): ReturnType<MarkdownIt['parse']> =>
  new MarkdownIt().parse(readFileSync(page, 'utf8'), {})

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(page: string): string[] {
  return tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replaceAll(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
}

function relativeLinksOf(page: string): string[] {
  return tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .filter((link) => !link.includes('://'))
}

test.each(PAGES)('every relative link of %s leads to a file or a heading', (page) => {
  const broken = relativeLinksOf(page).filter((link) => {
    const [path, anchor] = link.split('#')
    const target = path ? join(dirname(page), path) : page
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))
  })
  expect(broken).toEqual([])
})
