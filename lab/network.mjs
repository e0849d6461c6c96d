// Addresses inside the lab's network namespace, which has no route to other networks.
export const NODE_IP = '10.244.0.1'
export const POD_PREFIX_LENGTH = 22
export const POD_SUBNET = `10.244.0.0/${POD_PREFIX_LENGTH}`
export const SERVICE_SUBNET = '10.96.0.0/16'
/** The ClusterIP of the Service `default/kubernetes`. */
export const API_SERVICE_IP = '10.96.0.1'
export const GATEWAY_PORT = 80
export const REGISTRY_PORT = 5000
export const WEBHOOK_URL = 'https://127.0.0.1:5002'
