/** Whether a deploy is a release's first. Charts render differently, and run other hooks, for each. */
export type Operation = 'install' | 'upgrade'
