/** What `search` and `api_list_paths` found. */
export interface Listing {
  data: unknown;
  isEmpty?: boolean;
  warnings?: string[];
  /** The arguments that give the rest, where there is more. */
  next?: Record<string, unknown>;
}
