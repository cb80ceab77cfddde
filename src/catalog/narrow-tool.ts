export interface NarrowTool {
  service: string;
}
