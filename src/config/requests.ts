export const requestSettings = {};
