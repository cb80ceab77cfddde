// What the Worker gets from importing a file that is not TypeScript.
declare module "*.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

declare module "*.js" {
  const text: string;
  export default text;
}
