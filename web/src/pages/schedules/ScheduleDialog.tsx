/** Makes a schedule for a file, or changes the one of that name. */
export function ScheduleDialog(_: { file?: string; name?: string; onClose: () => void }) {
  return null;
}
