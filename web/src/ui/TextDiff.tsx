/** The lines in which two texts differ, with a few around them. */
export function TextDiff(_: { before: string; after: string; beforeTitle: string; afterTitle: string }) {
  return null;
}
