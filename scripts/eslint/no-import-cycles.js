// An ESLint rule that forbids import cycles between files, and between folders at every depth.
// Type imports count too: they tie two modules together for a reader just as much.
// eslint-plugin-import's no-cycle knows only files and skips type imports, and dependency-cruiser
// needs Node 22.
import { readdirSync, readFileSync } from 'node:fs'
import { join, posix, relative, sep } from 'node:path'
import ts from 'typescript'

/** Returns the relative imports in `text`, each with its offset and the file that it names. */
function importsIn(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.') && fileName.endsWith('.js'))
    .map(({ fileName, pos }) => ({
      from: file,
      to: posix.join(posix.dirname(file), fileName).replace(/\.js$/, '.ts'),
      offset: pos,
    }))
}

const importCache = new Map()

/** Returns the imports of every TypeScript file below `root`, with paths relative to it. */
function importsBelow(root) {
  return readdirSync(root, { recursive: true })
    .filter((path) => path.endsWith('.ts'))
    .flatMap((path) => {
      const file = path.replaceAll(sep, '/')
      const text = readFileSync(join(root, path), 'utf8')
      const key = `${file}\n${text}`
      if (!importCache.has(key)) importCache.set(key, importsIn(file, text))
      return importCache.get(key)
    })
}

/**
 * Returns one function for each level at which a cycle can exist. Each maps a file to its node at
 * that level: the file itself, its top-level folder, its second-level folder, and so on.
 */
function levelsOf(imports) {
  const maxDepth = Math.max(...imports.map(({ from }) => from.split('/').length - 1))
  const folderAt = (depth) => (file) =>
    `${posix.dirname(file).split('/').slice(0, depth).join('/')}/`
  return [(file) => file, ...Array.from({ length: maxDepth }, (_, index) => folderAt(index + 1))]
}

function graphOf(imports, nodeOf) {
  const graph = new Map()
  for (const { from, to } of imports) {
    graph.set(nodeOf(from), (graph.get(nodeOf(from)) ?? new Set()).add(nodeOf(to)))
  }
  return graph
}

/** Returns the shortest path from `start` to `end`, if there is one. */
function findPath(graph, start, end) {
  const paths = new Map([[start, [start]]])
  for (const [node, path] of paths) {
    if (node === end) return path
    for (const next of graph.get(node) ?? []) {
      if (!paths.has(next)) paths.set(next, [...path, next])
    }
  }
  return undefined
}

export default {
  meta: {
    type: 'problem',
    schema: [{ type: 'object', properties: { root: { type: 'string' } }, required: ['root'] }],
    messages: { cycle: 'Import cycle: {{cycle}}' },
  },
  create: (context) => ({
    Program() {
      const [{ root }] = context.options
      const file = relative(root, context.filename).replaceAll(sep, '/')
      // The text that is being linted may not be saved yet.
      const own = importsIn(file, context.sourceCode.text)
      const all = [...importsBelow(root).filter(({ from }) => from !== file), ...own]
      const levels = levelsOf(all).map((nodeOf) => ({ nodeOf, graph: graphOf(all, nodeOf) }))

      for (const { to, offset } of own) {
        const cycle = levels
          .filter(({ nodeOf }) => nodeOf(file) !== nodeOf(to))
          .map(({ nodeOf, graph }) => findPath(graph, nodeOf(to), nodeOf(file)))
          .find(Boolean)
        if (!cycle) continue
        context.report({
          loc: context.sourceCode.getLocFromIndex(offset),
          messageId: 'cycle',
          data: { cycle: [cycle.at(-1), ...cycle].join(' → ') },
        })
      }
    },
  }),
}
