// This file is bundled separately, as dist/api-library.js. With its HTTP client, the library is a
// third of the action's code, and most runs post no comment.
export { context, getOctokit } from '@actions/github'
