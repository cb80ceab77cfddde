export const discoverySettings = {};

export const serviceDiscovery = {};

export const rootDiscovery = {};
