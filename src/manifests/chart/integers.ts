// Gives the integers of `set` the type that Helm's `--set` gives them, without using that flag.
//
// Helm reads every number in a values file as a float, so a template would print the image tag
// 20250131 as 2.0250131e+07. Only `--set` makes an int64, and it puts the value in the process's
// arguments. So we render a copy of the chart that has one more template, which converts those
// values in place and prints nothing. It names their keys, and contains no value.
import { cp, mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { type FieldPath, type JsonMap, scalarsOf } from '../../model/json.js'
import { ProblemError } from '../../model/problem.js'
import { type ProgramContext, runHelm, runProgram } from './helm-program.js'

// Helm renders the most deeply nested templates first, including those of subcharts.
const TEMPLATE_PATH = `templates/${'z/'.repeat(24)}kube-rollout-integers.yaml`

/** Returns the path of the chart to render, which is `path` itself if no value is an integer. */
export async function withIntegerValues(
  context: ProgramContext & { temp: string },
  chart: { path: string; isFolder: boolean },
  values: JsonMap,
): Promise<string> {
  const paths = scalarsOf(values).flatMap(([path, value]) =>
    typeof value === 'bigint' ? [path] : [],
  )
  if (paths.length === 0) return chart.path

  const destination = join(context.temp, 'chart')
  const copy = await (chart.isFolder
    ? copyFolder(chart.path, destination)
    : unpack(context, chart.path, destination))
  const file = join(copy, TEMPLATE_PATH)
  await mkdir(dirname(file), { recursive: true })
  await writeFile(file, conversionTemplate(paths))
  return copy
}

async function copyFolder(folder: string, destination: string): Promise<string> {
  const filter = (path: string): boolean =>
    !['.git', 'node_modules'].includes(relative(folder, path))
  await cp(folder, destination, { recursive: true, dereference: true, filter }).catch(
    (error: unknown) => {
      const { code = 'unknown error', path: file } = error as NodeJS.ErrnoException
      throw new ProblemError({
        reason: 'InvalidInput',
        message: `chart: a file cannot be read (${code})`,
        ...(file && { position: { file } }),
        next: 'check the file permissions, and check for broken symbolic links.',
      })
    },
  )
  return destination
}

async function unpack(
  context: ProgramContext,
  archive: string,
  destination: string,
): Promise<string> {
  // Helm refuses an archive with paths that lead outside the chart.
  await runHelm(context, ['show', 'chart', archive])
  await mkdir(destination)
  await runProgram(context, 'tar', ['-xzf', archive, '-C', destination])
  const [name = ''] = await readdir(destination)
  // Helm ignores this file in an archive, but not in a folder.
  await rm(join(destination, name, '.helmignore'), { force: true })
  return join(destination, name)
}

function conversionTemplate(paths: readonly FieldPath[]): string {
  const convert = (path: FieldPath): string => `{{ $_ := ${converted('.Values', path)} }}`
  // Each subchart has its own copy of the global values.
  const globals = paths.filter(([key]) => key === 'global')
  return [
    '{{ define "kube-rollout.integers" }}',
    ...globals.map(convert),
    '{{ range .Subcharts }}{{ template "kube-rollout.integers" . }}{{ end }}',
    '{{ end }}',
    '{{ template "kube-rollout.integers" . }}',
    ...paths.filter((path) => !globals.includes(path)).map(convert),
  ].join('')
}

/** Returns an expression for `parent` with the value at `path` converted. A list cannot be changed in place. */
function converted(parent: string, [key, ...rest]: FieldPath): string {
  if (key === undefined) return `(int64 ${parent})`
  const literal = JSON.stringify(key)
  const child = converted(`(index ${parent} ${literal})`, rest)
  if (typeof key === 'string') return `(set ${parent} ${literal} ${child})`
  return `(concat (slice ${parent} 0 ${key}) (list ${child}) (slice ${parent} ${key + 1}))`
}
