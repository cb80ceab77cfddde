// A stored draft names each value by its place, such as `body.details[0].amount` or `lines[id 7]["unit price"]`.

const TOKEN = /\["(?:[^"\\]|\\.)*"\]|\[[^\]]*\]|[^.[]+/gs;

/** A field's name, or a list item's position (`0`) or id (`id 7`). */
export type PlaceSegment = { key: string; item?: undefined } | { item: string; key?: undefined };

export function segmentsOf(place: string): PlaceSegment[] {
  return (place.match(TOKEN) ?? []).map((token) => {
    if (/^\[".*"\]$/s.test(token)) return { key: JSON.parse(token.slice(1, -1)) };
    return token.startsWith("[") ? { item: token.slice(1, -1) } : { key: token };
  });
}

/** The names of the fields on the way to a place, without list positions. */
export const fieldKeys = (segments: PlaceSegment[]): string[] => segments.flatMap(({ key }) => key ?? []);
