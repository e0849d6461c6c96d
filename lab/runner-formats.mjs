// Parsers for the formats in which a step passes outputs and annotations to the Actions runner.

/** Parses the text of a GITHUB_OUTPUT file. If an output is set twice, the last value wins. */
export function parseOutputs(text) {
  const entries = [...text.matchAll(/^([\w-]+)(?:<<(.+)\n([\s\S]*?)\n\2|=(.*))$/gm)]
  return Object.fromEntries(entries.map(([, name, , block, line]) => [name, block ?? line]))
}

/** Parses the annotations in a step's log into `{ level, message, title, file, line, … }`. */
export function parseAnnotations(log) {
  const commands = [...log.matchAll(/^\s*::(error|warning|notice)(?: (.*?))?::(.*)$/gm)]
  return commands.map(([, level, properties, message]) => ({
    level,
    message: message.replace(/%(0A|0D|25)/g, decodeURIComponent),
    ...Object.fromEntries(properties?.split(',').filter(Boolean).map(parseProperty) ?? []),
  }))
}

function parseProperty(text) {
  const [name, value = ''] = text.split(/=(.*)/)
  const isPosition = ['line', 'endLine', 'col', 'endColumn'].includes(name)
  return [
    name,
    isPosition ? Number(value) : value.replace(/%(0A|0D|25|2C|3A)/g, decodeURIComponent),
  ]
}
