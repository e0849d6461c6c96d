// An empty stand-in for modules that our dependencies import, but need only for features that
// kube-rollout does not use. bundle.mjs replaces them all with it, and jest.config.js a few.
//
// A bundler cannot drop these modules by itself: client-node's KubeConfig is one class, and its
// file imports everything that any of its methods uses. Bundling all that would exceed the size
// limit and slow down every start. Each export is undefined, so code that uses one fails at once.

// client-node's generated API client (18 MB), for KubeConfig.makeApiClient. src/cluster sends raw
// JSON instead, because the generated models drop the fields that they do not know.
export let createConfiguration, ServerConfiguration

// jsonpath-plus, for the gcp and azure auth-providers, which kubectl removed in 1.26.
export let JSONPath

// openid-client, for client-node's OIDC refresh. See src/cluster/access/oidc-provider.ts.
export let customFetch, discovery, refreshTokenGrant

// hpagent, socks and socks-proxy-agent, for client-node's agents. src/cluster/access/proxy-tunnel.ts
// loads the real socks on demand, under the alias `#socks` from package.json.
export let HttpProxyAgent, HttpsProxyAgent, SocksClient, SocksProxyAgent

// proxy-agent-negotiate, for https-proxy-agent's Kerberos support, which kubectl does not have. It
// loads a native module on demand, which cannot be part of a single-file bundle.
export let createNegotiateAuth

// undici, for the `fetch` of client-node and @actions/core. Only dist/api-library.js needs it.
export let Agent, ProxyAgent
