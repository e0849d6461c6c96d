// Extracts the code blocks from the documentation, so that tests can run them.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import MarkdownIt from 'markdown-it'
import { PROJECT_ROOT } from './project-files.js'

export interface Example {
  /** The nearest heading above the code block. */
  heading: string
  language: string
  text: string
}

/** Every fenced code block of a Markdown page. `page` is relative to the project's root. */
export function examplesIn(page: string): Example[] {
  const tokens = new MarkdownIt().parse(readFileSync(join(PROJECT_ROOT, page), 'utf8'), {})
  let heading = ''
  return tokens.flatMap(({ type, info, content }, index) => {
    if (type === 'heading_open') heading = tokens[index + 1]?.content ?? ''
    return type === 'fence' ? { heading, language: info, text: content } : []
  })
}

/** The first example under a heading, with the name `shop` changed to `namespace`. */
export function findExample(page: string, heading: string, namespace = 'shop'): string {
  const found = examplesIn(page).find((each) => each.heading === heading)
  if (!found) throw new Error(`${page} has no example under "${heading}".`)
  return found.text.replace(/\bshop\b/g, namespace)
}
