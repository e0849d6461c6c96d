/** The text of one document in a file. */
export interface DocumentText {
  text: string
  /** The line of the file on which `text` starts. */
  firstLine: number
}

/**
 * Splits a file into documents, so that each is parsed separately. js-yaml's `loadAll` stops at the
 * first syntax error, which would hide the errors in later documents.
 */
export function splitDocuments(text: string): DocumentText[] {
  // Concatenating files leaves their byte order marks at the start of a line.
  const parts = splitJsonStream(text) ?? text.split(/^\uFEFF?---(?=[\s#]|$)/m)
  let nextLine = 1
  return parts.map((part) => {
    const firstLine = nextLine
    nextLine += part.match(/\n/g)?.length ?? 0
    return { text: part.replace(/^(\n?)\uFEFF/, '$1').replace(/^%YAML .*/m, ''), firstLine }
  })
}

/**
 * Splits consecutive JSON objects, such as jq prints, which both `JSON.parse` and js-yaml reject.
 * Returns undefined for any other text.
 */
function splitJsonStream(text: string): string[] | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined
  const parts: string[] = []
  let start = 0
  let depth = 0
  let isInString = false
  for (let offset = 0; offset < text.length; offset++) {
    const character = text.charAt(offset)
    if (character === '"' && depth > 0) isInString = !isInString
    else if (isInString) offset += character === '\\' ? 1 : 0
    else if (character === '{') depth++
    else if (depth === 0 && character.trim()) return undefined
    else if (character === '}' && --depth === 0) {
      parts.push(text.slice(start, offset + 1))
      start = offset + 1
    }
  }
  return depth === 0 ? parts : undefined
}
