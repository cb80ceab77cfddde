// What bundled.ts gets from the files that are not TypeScript.
declare module "*.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

declare module "*.js" {
  const text: string;
  export default text;
}
