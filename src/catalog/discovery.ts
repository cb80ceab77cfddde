export type DiscoveryIndex = Record<string, never>;
